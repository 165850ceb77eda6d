#include "ptx/sanitize/barrier_watch.hpp"

#include <algorithm>

namespace kerndock::ptx {
namespace {

/// The instructions that can follow `from` without going round a loop.
std::vector<bool> reached_from(const Code& code, const Instruction* from) {
  std::vector<bool> reached(code.instructions.size() + 1);
  const size_t first = from - code.instructions.data();
  reached[first] = true;
  for (size_t i = first; i < code.instructions.size(); ++i) {
    if (!reached[i]) continue;
    if (code.instructions[i].falls_through()) reached[i + 1] = true;
    for (const uint32_t target : code.instructions[i].targets)
      reached[target] = reached[target] || target > i;
  }
  return reached;
}

}  // namespace

void BarrierWatch::wait(const Group& group) {
  if (!first_) {
    first_ = group;
    bypassed_ = {};
  }
  const uint32_t location = block_.locate(*first_->pc, *first_);
  if (compare_places(group, *first_) == 0 ||
      !reporter_.wants(FindingKind::divergent_barrier, location))
    return;
  reporter_.report(FindingKind::divergent_barrier, location,
                   fmt::format("{} waits at this barrier, but {} at another, at {}",
                               block_.describe_thread(first_->lanes.first_thread()),
                               block_.describe_thread(group.lanes.first_thread()),
                               block_.describe_location(block_.locate(*group.pc, group))));
}

bool BarrierWatch::is_behind_barrier(const Instruction& instruction) {
  const Group& group = block_.group();
  for (size_t depth = 0; depth <= std::min(group.callers.size(), first_->callers.size()); ++depth) {
    const Position& barrier = first_->at_depth(depth);
    const Instruction* here = depth < group.callers.size() ? group.callers[depth].pc : &instruction;
    if (barrier.code != group.at_depth(depth).code) return false;
    if (here == barrier.pc) continue;
    if (reached_from_ != barrier.pc)
      reached_ = reached_from(*barrier.code, reached_from_ = barrier.pc);
    return reached_[here - barrier.code->instructions.data()];
  }
  return false;
}

void BarrierWatch::exit(const Lanes& lanes) {
  if (!first_) return;
  const uint32_t location = block_.locate(*first_->pc, *first_);
  for (const uint32_t warp : bypassed_.warps()) {
    const uint32_t both = bypassed_[warp] & lanes[warp];
    if (both == 0 || !reporter_.wants(FindingKind::divergent_barrier, location)) continue;
    reporter_.report(FindingKind::divergent_barrier, location,
                     fmt::format("{} waits at this barrier, but {} goes round it and carries on",
                                 block_.describe_thread(first_->lanes.first_thread()),
                                 block_.describe_thread(warp * warp_size + lowest(both))));
  }
}

}  // namespace kerndock::ptx
