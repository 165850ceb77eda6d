#pragma once

#include "plan/plan.hpp"

// Finds the buffers that depend on what a tuned step wrote. In each function, `rest` are the job's
// outermost steps, starting with the one that is or contains `step`.
namespace kerndock::measure {

/// Returns the buffers that, after `rest`, depend on anything that the step writes.
std::set<std::string> affected_by(const plan::PlannedStep& step,
                                  std::span<const plan::PlannedStep> rest);

/// Returns the buffers that, after `rest`, depend on `buffer` by way of the other steps. `buffer`
/// is one that the step writes.
std::set<std::string> derived_from(const std::string& buffer, const plan::PlannedStep& step,
                                   std::span<const plan::PlannedStep> rest);

/// Returns how many of `rest` run before one of them overwrites the last buffer that depends on the
/// step.
size_t steps_while_visible(const plan::PlannedStep& step, std::span<const plan::PlannedStep> rest);

}  // namespace kerndock::measure
