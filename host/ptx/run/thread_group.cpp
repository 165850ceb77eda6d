#include "ptx/run/thread_group.hpp"

#include <algorithm>

namespace kerndock::ptx {

std::strong_ordering compare_calls(const ThreadGroup& a, const ThreadGroup& b) {
  const size_t common = std::min(a.callers.size(), b.callers.size());
  for (size_t depth = 0; depth <= common; ++depth) {
    const CodePosition& left = a.at_depth(depth);
    const CodePosition& right = b.at_depth(depth);
    if (left.code != right.code) return left.code->number <=> right.code->number;
    if (left.pc != right.pc) return left.pc <=> right.pc;
    if (left.base.local != right.base.local) return left.base.local <=> right.base.local;
  }
  return a.callers.size() <=> b.callers.size();
}

void GroupQueue::add(ThreadGroup&& group) {
  auto place = groups_.end();
  for (; place != groups_.begin(); --place) {
    ThreadGroup& other = place[-1];
    const auto order = compare_places(group, other);
    if (order < 0) break;
    if (order == 0) return other.join(group);
  }
  groups_.insert(place, std::move(group));
}

void GroupQueue::merge_next_into(ThreadGroup& group) {
  group.join(groups_.back());
  groups_.pop_back();
}

ThreadGroup GroupQueue::take() {
  ThreadGroup group = std::move(groups_.back());
  groups_.pop_back();
  return group;
}

}  // namespace kerndock::ptx
