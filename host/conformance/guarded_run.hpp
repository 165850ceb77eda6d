#pragma once

#include "conformance/cases.hpp"
#include "launch/bound_step.hpp"

namespace kerndock::conformance {

/// How one run of a test case lays out its memory.
struct RunSetup {
  /// Fills the outputs, and the guards on both sides of each tensor, beforehand.
  std::byte poison{0xff};
  /// Aligned for one element and no more.
  bool skewed = false;
  /// No guards: the device's own sanitizer watches instead.
  bool sanitized = false;
  bool by_reference = false;
  /// Recorded into a graph, and then replayed.
  bool replayed = false;
  /// The first output is the memory of this input.
  std::optional<size_t> in_place_of;
  std::map<std::string, int64_t> tunables;
};

/// A tensor's contents after a run.
struct Result {
  std::string name;
  TensorType type;
  std::vector<std::byte> bytes;

  SourcePtr source() const { return memory_source(type, bytes); }
};

/// As a part of a split step: the tensors follow the work's operands, and those that it does not
/// read are null in `inputs`.
std::vector<Result> run_part_guarded(launch::BoundStep& part, const std::vector<SourcePtr>& inputs,
                                     device::Device& device, const RunSetup& setup);

/// Runs the op once and gives what it wrote. A write outside an output is an error.
std::vector<Result> run_guarded(const loader::PluginPtr& plugin, const std::string& op,
                                const TestCase& test, device::Device& device,
                                const RunSetup& setup);

}  // namespace kerndock::conformance
