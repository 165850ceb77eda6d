#pragma once

#include "plan/plan.hpp"
#include "results/report.hpp"

// On emu, the host reference of an op that needs a GPU runs in place of its kernels. Whatever
// follows from such a step says nothing about those kernels.
namespace kerndock::results {

/// Notes in the report which steps will have a stand-in on `device`, and refuses a step that needs
/// one but has no reference. Call it before the steps.
void find_stand_ins(const plan::Plan& plan, const device::Info& device, Report& report);

/// Marks as unverified each check that found no difference, but whose buffer or expected value
/// depends on a stand-in that ran. Call it after the checks.
void mark_unverified_checks(const plan::Plan& plan, Report& report);

}  // namespace kerndock::results
