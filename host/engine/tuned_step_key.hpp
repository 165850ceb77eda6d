#pragma once

#include "engine/action.hpp"
#include "job/space.hpp"
#include "store/tunings.hpp"

namespace kerndock::engine {

/// The key of a step that has a "tune" key. It needs nothing compiled, and has no path in it, so a
/// job keeps its results when it moves. `action` and `scope` have the default configuration.
store::TuningKey tuned_step_key(const job::Step& step, const Action& action, std::string code,
                                const std::vector<job::Parameter>& parameters,
                                const Variables& variables, const Scope& scope,
                                const device::Info& device);

}  // namespace kerndock::engine
