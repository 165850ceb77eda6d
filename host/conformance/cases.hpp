#pragma once

#include "core/observer.hpp"
#include "core/source.hpp"
#include "loader/op_call.hpp"

namespace kerndock::conformance {

/// Arguments that an op's plan accepts, made up from its table alone.
struct TestCase {
  std::vector<loader::ArgumentBinding> given;
  std::vector<SourcePtr> inputs;  // for each argument; null unless the op reads it
  std::string description;        // "x float32[7], sigma 1.5"
  bool is_large = false;
  bool is_empty = false;
};

/// Empty, odd and large shapes; the large ones only for the first dtypes.
std::vector<TestCase> make_test_cases(const loader::PluginPtr& plugin, const loader::Op& op,
                                      const Observer& observer);

}  // namespace kerndock::conformance
