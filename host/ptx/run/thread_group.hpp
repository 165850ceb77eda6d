#pragma once

#include <algorithm>
#include <compare>
#include <vector>

#include "ptx/code/program.hpp"

namespace kerndock::ptx {

/// An instruction, its function, and the start of that function's stack frame.
struct CodePosition {
  const DecodedFunction* code = nullptr;
  const Instruction* pc = nullptr;
  Frame base;
};

/// Threads of a block that stand at one instruction, and reached it through the same calls.
struct ThreadGroup : CodePosition {
  LaneSet lanes;
  uint32_t local_top = 0;             // the end of the local memory in use
  std::vector<CodePosition> callers;  // the call instructions, from the kernel inward

  /// Returns the position in the kernel for depth 0, and the group's own for the greatest depth.
  const CodePosition& at_depth(size_t depth) const {
    return depth < callers.size() ? callers[depth] : *this;
  }

  void join(const ThreadGroup& other) {
    lanes.add(other.lanes);
    local_top = std::max(local_top, other.local_top);
  }

  /// Moves some lanes into a group of their own.
  ThreadGroup split(const LaneSet& part) {
    lanes.remove(part);
    return {*this, part, local_top, callers};
  }
};

std::strong_ordering compare_calls(const ThreadGroup& a, const ThreadGroup& b);

/// Orders two groups by their progress. Running the lesser one first makes diverged threads meet
/// again.
inline std::strong_ordering compare_places(const ThreadGroup& a, const ThreadGroup& b) {
  return a.callers.empty() && b.callers.empty() ? a.pc <=> b.pc : compare_calls(a, b);
}

/// A queue of groups that gives out the one furthest behind first. Groups at the same place merge.
class GroupQueue {
 public:
  bool empty() const { return groups_.empty(); }
  const ThreadGroup& next() const { return groups_.back(); }
  std::vector<ThreadGroup>& groups() { return groups_; }
  const std::vector<ThreadGroup>& groups() const { return groups_; }

  void add(ThreadGroup&& group);
  ThreadGroup take();

  /// Moves the next group's threads into one that stands at its place.
  void merge_next_into(ThreadGroup& group);

 private:
  std::vector<ThreadGroup> groups_;
};

}  // namespace kerndock::ptx
