#pragma once

#include "engine/plan.hpp"

// Which buffers come to hold something of what a tuned step wrote. `rest` are always the outermost
// steps from the one that holds the step on.
namespace kerndock::engine {

/// The buffers that depend, after `rest`, on all that the step writes.
std::set<std::string> affected_by(const PlannedStep& step, std::span<const PlannedStep> rest);

/// The buffers that depend, after `rest`, on one that the step writes, by way of the other steps.
std::set<std::string> derived_from(const std::string& buffer, const PlannedStep& step,
                                   std::span<const PlannedStep> rest);

/// How many of `rest` run before one of them overwrites the last trace of the step.
size_t steps_while_visible(const PlannedStep& step, std::span<const PlannedStep> rest);

}  // namespace kerndock::engine
