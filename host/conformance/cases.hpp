#pragma once

#include "core/observer.hpp"
#include "core/source.hpp"
#include "loader/op_call.hpp"

namespace kerndock::conformance {

/// Arguments that an op's plan function accepts, generated from the op's declaration alone.
struct TestCase {
  std::vector<loader::ArgumentBinding> given;
  /// The contents of each argument. An entry is null unless the op reads that argument.
  std::vector<SourcePtr> inputs;
  /// The case as messages show it, such as "x float32[7], sigma 1.5".
  std::string description;
  bool is_large = false;
  bool is_empty = false;
};

/// Generates cases with empty, odd and large shapes for each of the op's dtype variants. Only the
/// first variant gets the large shapes.
std::vector<TestCase> make_test_cases(const loader::PluginPtr& plugin, const loader::Op& op,
                                      const Observer& observer);

}  // namespace kerndock::conformance
