#pragma once

#include <compare>
#include <vector>

#include "ptx/code/program.hpp"

namespace kerndock::ptx {

struct Position {
  const Code* code = nullptr;
  const Instruction* pc = nullptr;
  Frame base;
};

/// Threads of a block that stand at one instruction, reached through the same calls.
struct Group : Position {
  Lanes lanes;
  uint32_t local_top = 0;
  std::vector<Position> callers;  // each at its call; the kernel first

  /// The kernel's position at depth 0, and the group's own at the greatest.
  const Position& at_depth(size_t depth) const {
    return depth < callers.size() ? callers[depth] : *this;
  }

  /// Moves some lanes into a group of their own.
  Group split(const Lanes& part) {
    lanes.remove(part);
    return {*this, part, local_top, callers};
  }
};

/// Which group is further behind. Running that one first makes diverged threads meet again.
std::strong_ordering compare_places(const Group& a, const Group& b);

/// Groups ordered by their places; two at the same place become one.
class GroupQueue {
 public:
  bool empty() const { return groups_.empty(); }
  const Group& next() const { return groups_.back(); }
  std::vector<Group>& groups() { return groups_; }
  const std::vector<Group>& groups() const { return groups_; }

  void add(Group&& group);
  Group take();

 private:
  std::vector<Group> groups_;
};

}  // namespace kerndock::ptx
