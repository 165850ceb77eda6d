#pragma once

#include "loader/plugin.hpp"

namespace kerndock::loader {

inline constexpr std::string_view core_plugin_name = "core";

/// Makes the built-in plugin with the ops core.fill and core.copy. It uses the same table and
/// services as any other plugin.
PluginPtr make_core_plugin();

}  // namespace kerndock::loader
