#pragma once

#include "core/config.hpp"
#include "steps/action.hpp"

namespace kerndock::steps {

/// Makes the action of a step that calls a plugin's op. `step` must outlast the action.
std::unique_ptr<Action> make_op_action(const job::Step& step, loader::PluginPtr plugin,
                                       const Variables& variables, Config config = {});

}  // namespace kerndock::steps
