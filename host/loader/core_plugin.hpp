#pragma once

#include "loader/plugin.hpp"

namespace kerndock::loader {

inline constexpr std::string_view core_plugin_name = "core";

/// core.fill and core.copy, which go through the same table and services as any plugin.
PluginPtr make_core_plugin();

}  // namespace kerndock::loader
