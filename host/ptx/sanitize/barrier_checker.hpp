#pragma once

#include <map>
#include <optional>

#include "ptx/run/block.hpp"
#include "ptx/sanitize/launch_sanitizer.hpp"

namespace kerndock::ptx {

/// Finds threads that skip a `__syncthreads` that others wait at. Such threads either wait at
/// another one, or branch around it, store to memory in the code after it, and end. Threads that
/// simply return early are not reported.
class BarrierChecker {
 public:
  BarrierChecker(const Block& block, FindingReporter& reporter)
      : block_(block), reporter_(reporter) {}

  void open() { first_.reset(); }
  void wait(const ThreadGroup& group);
  void exit(const LaneSet& lanes);

  /// Notes that lanes of the running group store to shared or global memory.
  void store(const Instruction& instruction, uint32_t warp, uint32_t lanes) {
    if (first_ && is_behind_barrier(instruction)) bypassed_.set(warp, bypassed_[warp] | lanes);
  }

 private:
  bool is_behind_barrier(const Instruction& instruction);

  const Block& block_;
  FindingReporter& reporter_;
  std::optional<ThreadGroup> first_;  // the first group to wait at the barrier
  LaneSet bypassed_;  // the threads that stored after the barrier without waiting at it
  std::map<std::pair<const Instruction*, const Instruction*>, bool> verdicts_;
};

}  // namespace kerndock::ptx
