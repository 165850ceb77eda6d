#pragma once

#include "engine/plan.hpp"

namespace kerndock::engine {

/// Settles an output's path, options and size, and refuses one that its format cannot hold.
PlannedOutput plan_output(const job::Output& spec, const Buffers& buffers, const Scope& scope);

/// The two values of an output's `range`, which it must have.
std::array<double, 2> range_of(const job::Output& spec, const Scope& scope);

/// Numbers the outputs' files, and refuses outputs that name a file which cannot hold them all.
void share_files(std::vector<PlannedOutput>& outputs, const Buffers& buffers);

}  // namespace kerndock::engine
