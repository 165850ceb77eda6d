#pragma once

#include "core/config.hpp"
#include "steps/action.hpp"

namespace kerndock::steps {

/// `step` must outlast the action.
std::unique_ptr<Action> make_op_action(const job::Step& step, loader::PluginPtr plugin,
                                       const Variables& variables, Config config = {});

}  // namespace kerndock::steps
