#pragma once

#include "plan/plan.hpp"

namespace kerndock::plan {

/// Settles an output's path, options and size, and refuses one that its format cannot hold.
PlannedOutput plan_output(const job::Output& spec, const steps::Buffers& buffers,
                          const steps::Scope& scope);

/// Evaluates the two ends of an output's "range". The output must have one.
std::array<double, 2> range_of(const job::Output& spec, const steps::Scope& scope);

/// Numbers the outputs' files, and refuses outputs that name a file which cannot hold them all.
void share_files(std::vector<PlannedOutput>& outputs, const steps::Buffers& buffers);

}  // namespace kerndock::plan
