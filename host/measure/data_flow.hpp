#pragma once

#include "plan/plan.hpp"

// Which buffers come to hold something of what a tuned step wrote. `rest` are always the outermost
// steps from the one that holds the step on.
namespace kerndock::measure {

/// The buffers that depend, after `rest`, on all that the step writes.
std::set<std::string> affected_by(const plan::PlannedStep& step,
                                  std::span<const plan::PlannedStep> rest);

/// The buffers that depend, after `rest`, on one that the step writes, by way of the other steps.
std::set<std::string> derived_from(const std::string& buffer, const plan::PlannedStep& step,
                                   std::span<const plan::PlannedStep> rest);

/// How many of `rest` run before one of them overwrites the last trace of the step.
size_t steps_while_visible(const plan::PlannedStep& step, std::span<const plan::PlannedStep> rest);

}  // namespace kerndock::measure
