#pragma once

#include "conformance/guarded_run.hpp"

// Other ways to compute a test case's results, which must agree if the op's claims about splitting
// are true.
namespace kerndock::conformance {

/// Runs the case in a few parts of unequal size, as a split job does, and puts together what they
/// wrote. Returns nullopt if a job would not split the case.
std::optional<std::vector<Result>> run_in_parts(const loader::PluginPtr& plugin,
                                                const loader::Op& op, const TestCase& test,
                                                device::Device& device, const RunSetup& setup);

/// Runs the case with the elements of its inputs in reverse order, and reverses the results again.
/// Returns nullopt unless the tensors that it splits all have the same size, of at least two
/// elements.
std::optional<std::vector<Result>> run_reversed(const loader::PluginPtr& plugin,
                                                const loader::Op& op, TestCase test,
                                                device::Device& device, const RunSetup& setup);

}  // namespace kerndock::conformance
