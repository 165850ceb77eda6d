#pragma once

#include <algorithm>
#include <compare>
#include <vector>

#include "ptx/code/program.hpp"

namespace kerndock::ptx {

struct CodePosition {
  const DecodedFunction* code = nullptr;
  const Instruction* pc = nullptr;
  Frame base;
};

/// Threads of a block that stand at one instruction, reached through the same calls.
struct ThreadGroup : CodePosition {
  LaneSet lanes;
  uint32_t local_top = 0;
  std::vector<CodePosition> callers;  // each at its call; the kernel first

  /// The kernel's position at depth 0, and the group's own at the greatest.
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

/// Which group is further behind. Running that one first makes diverged threads meet again.
inline std::strong_ordering compare_places(const ThreadGroup& a, const ThreadGroup& b) {
  return a.callers.empty() && b.callers.empty() ? a.pc <=> b.pc : compare_calls(a, b);
}

/// Groups ordered by their places; two at the same place become one.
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
