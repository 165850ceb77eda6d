#pragma once

#include "harness/case.hpp"
#include "platform/thread_pool.hpp"

namespace kerndock::differential {

/// Runs a case on emu, and returns the part of its results that PTX defines.
Table run_on_emu(const Case& test, platform::ThreadPool& pool);

}  // namespace kerndock::differential
