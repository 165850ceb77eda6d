#include "ptx/run/group.hpp"

#include <algorithm>

namespace kerndock::ptx {

std::strong_ordering compare_calls(const Group& a, const Group& b) {
  const size_t common = std::min(a.callers.size(), b.callers.size());
  for (size_t depth = 0; depth <= common; ++depth) {
    const Position& left = a.at_depth(depth);
    const Position& right = b.at_depth(depth);
    if (left.code != right.code) return left.code->number <=> right.code->number;
    if (left.pc != right.pc) return left.pc <=> right.pc;
    if (left.base.local != right.base.local) return left.base.local <=> right.base.local;
  }
  return a.callers.size() <=> b.callers.size();
}

void GroupQueue::add(Group&& group) {
  auto place = groups_.end();
  for (; place != groups_.begin(); --place) {
    Group& other = place[-1];
    const auto order = compare_places(group, other);
    if (order < 0) break;
    if (order == 0) return other.join(group);
  }
  groups_.insert(place, std::move(group));
}

void GroupQueue::merge_next_into(Group& group) {
  group.join(groups_.back());
  groups_.pop_back();
}

Group GroupQueue::take() {
  Group group = std::move(groups_.back());
  groups_.pop_back();
  return group;
}

}  // namespace kerndock::ptx
