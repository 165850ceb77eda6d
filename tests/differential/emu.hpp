#pragma once

#include "harness/case.hpp"
#include "platform/thread_pool.hpp"

namespace kerndock::differential {

/// The defined part of the results.
Table run_on_emu(const Case& test, platform::ThreadPool& pool);

}  // namespace kerndock::differential
