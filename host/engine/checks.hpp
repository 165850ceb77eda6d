#pragma once

#include "engine/plan.hpp"
#include "engine/report.hpp"

namespace kerndock::engine {

/// Holds the buffers, as the steps left them, to the job's checks.
std::vector<CheckReport> run_checks(const Plan& plan, const Buffers& buffers,
                                    platform::ThreadPool& pool, const Observer& observer);

}  // namespace kerndock::engine
