#pragma once

#include <map>
#include <optional>

#include "ptx/run/block.hpp"
#include "ptx/sanitize/launch_sanitizer.hpp"

namespace kerndock::ptx {

/// Finds threads that do not come to the `__syncthreads` at which others wait: they wait at
/// another, or they go round it, do the work behind it and end. Threads that just leave are no
/// finding.
class BarrierChecker {
 public:
  BarrierChecker(const Block& block, FindingReporter& reporter)
      : block_(block), reporter_(reporter) {}

  void open() { first_.reset(); }
  void wait(const ThreadGroup& group);
  void exit(const LaneSet& lanes);

  /// The running group stores to shared or global memory.
  void store(const Instruction& instruction, uint32_t warp, uint32_t lanes) {
    if (first_ && is_behind_barrier(instruction)) bypassed_.set(warp, bypassed_[warp] | lanes);
  }

 private:
  bool is_behind_barrier(const Instruction& instruction);

  const Block& block_;
  FindingReporter& reporter_;
  std::optional<ThreadGroup> first_;  // to wait
  LaneSet bypassed_;
  std::map<std::pair<const Instruction*, const Instruction*>, bool> verdicts_;
};

}  // namespace kerndock::ptx
