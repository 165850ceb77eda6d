#pragma once

#include <functional>

#include "job/space.hpp"
#include "protocol/measurements.hpp"

namespace kerndock::tuning {

/// How many configurations of a step may be tried, and the seed of the search among them.
struct Budget {
  size_t evaluations = 0;
  uint64_t seed = 0;
};

/// Evaluates a batch of configurations, and returns their trials in the same order.
using Evaluate = std::function<std::vector<protocol::Trial>(const std::vector<size_t>& indexes)>;

/// Evaluates the configuration `first`, and then all the others if the budget allows that. With a
/// smaller budget it evaluates those that a Search proposes.
std::vector<protocol::Trial> explore(const job::Space& space, Budget budget,
                                     std::optional<size_t> first, const Evaluate& evaluate);

/// Returns the correct trials, with the fastest first.
std::vector<const protocol::Trial*> ranked(const std::vector<protocol::Trial>& trials);

}  // namespace kerndock::tuning
