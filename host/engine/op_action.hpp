#pragma once

#include "core/config.hpp"
#include "engine/action.hpp"

namespace kerndock::engine {

/// `step` must outlast the action.
std::unique_ptr<Action> make_op_action(const job::Step& step, loader::PluginPtr plugin,
                                       const Variables& variables, Config config = {});

}  // namespace kerndock::engine
