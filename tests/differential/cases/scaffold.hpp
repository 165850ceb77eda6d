#pragma once

#include <string_view>

#include "harness/case.hpp"

namespace kerndock::differential {

/// Gives a case its PTX: a kernel that loads the thread's operands into %in0, %in1, ..., runs
/// `body`, and stores %out0, %out1, .... The case's shape and columns must be set.
///
/// The body may use %thread and %block, both flattened; the spare registers %p0-7, %h0-7, %r0-31,
/// %f0-31 and %d0-7; and these addresses, each in its own state space:
///   %global, %shared   16 KiB for the block; only the global ones start as zeros
///   %local             64 bytes
///   %const, %param     64 random bytes
void wrap_in_kernel(Case& test, std::string_view body, std::string_view functions = "");

}  // namespace kerndock::differential
