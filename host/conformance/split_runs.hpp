#pragma once

#include "conformance/guarded_run.hpp"

// Other ways to come by a test case's results, which an op's claims about splitting allow.
namespace kerndock::conformance {

/// Runs the case in a few parts of unequal size, as a split job does, and puts together what they
/// wrote. Nothing if a job would not split it.
std::optional<std::vector<Result>> run_in_parts(const loader::PluginPtr& plugin,
                                                const loader::Op& op, const TestCase& test,
                                                device::Device& device, const RunSetup& setup);

/// Runs the case with the elements of its inputs in reverse order, and turns the results back.
/// Nothing unless the tensors that it splits have as many elements as each other.
std::optional<std::vector<Result>> run_reversed(const loader::PluginPtr& plugin,
                                                const loader::Op& op, TestCase test,
                                                device::Device& device, const RunSetup& setup);

}  // namespace kerndock::conformance
