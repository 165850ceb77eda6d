#include "ptx/run/barriers.hpp"

namespace kerndock::ptx {
namespace {

using Reduction = BarrierKind::Reduction;

uint64_t reduce_votes(Reduction reduction, uint32_t true_votes, uint32_t voters) {
  if (reduction == Reduction::count) return true_votes;
  return (reduction == Reduction::all ? true_votes == voters : true_votes != 0) ? 1 : 0;
}

}  // namespace

void Barriers::reset() {
  for (const uint32_t number : Bits(in_use_)) barriers_[number] = {};
  in_use_ = 0;
}

bool Barriers::arrive(ThreadGroup& group, bool is_whole_block) {
  if (is_whole_block && group.pc->operands.empty()) {
    if (block_.observer) block_.observer->on_block_sync();
    ++group.pc;
    return true;
  }
  for (const uint32_t warp : group.lanes.warps()) {
    block_.enter(group);
    arrive_warp(group.split(LaneSet::of_warp(warp, group.lanes[warp])));
  }
  return false;
}

void Barriers::arrive_warp(ThreadGroup part) {
  const Instruction& instruction = *part.pc;
  const auto& kind = instruction.get<BarrierKind>();
  const uint32_t thread = part.lanes.first_thread();
  const uint32_t warp = thread / warp_size;
  const auto input = [&](size_t index) -> uint64_t {
    return instruction.operands.empty() ? 0
                                        : block_.registers.get(instruction.input(index), thread);
  };
  const uint64_t number = input(0);
  const uint64_t threads = input(1);
  if (number >= barriers_.size() || threads % warp_size != 0) {
    throw block_.fault(instruction, thread,
                       fmt::format("barrier {} for {} threads: there are 16 barriers, and they "
                                   "count whole warps",
                                   number, threads));
  }
  Barrier& barrier = barriers_[number];
  in_use_ |= lane_bit[number];
  barrier.expected = threads / warp_size;
  barrier.partial.add(part.lanes);
  if (kind.reduction != Reduction::none) {
    const uint32_t votes = *block_.registers.column<uint32_t>(instruction.input(2))[warp];
    barrier.voters += std::popcount(part.lanes[warp]);
    barrier.true_votes += std::popcount(part.lanes[warp] & votes);
  }
  if (block_.observer && kind.is_aligned && threads == 0) block_.observer->on_barrier_wait(part);
  if (!kind.waits) ++part.pc;
  GroupQueue& destination = kind.waits ? barrier.waiting : ready_;
  destination.add(std::move(part));
  settle(number);
}

void Barriers::release() {
  for (const uint32_t number : Bits(in_use_)) settle(number);
}

void Barriers::settle(uint32_t number) {
  Barrier& barrier = barriers_[number];
  for (const uint32_t warp : barrier.partial.warps()) {
    if ((block_.alive[warp] & ~barrier.partial[warp]) != 0) continue;
    barrier.partial.set(warp, 0);
    barrier.warps |= lane_bit[warp];
    ++barrier.arrivals;
    if (block_.observer && barrier.expected != 0)
      block_.observer->on_counted_barrier_arrival(number, warp);
  }
  const bool all_here = (block_.alive.warp_bits() & ~barrier.warps) == 0;
  if (barrier.expected == 0 ? all_here : barrier.arrivals >= barrier.expected) open(number);
}

void Barriers::open(uint32_t number) {
  Barrier& barrier = barriers_[number];
  Barrier next{.partial = barrier.partial, .expected = barrier.expected};
  LaneSet released;
  for (ThreadGroup& group : barrier.waiting.groups()) {
    LaneSet early;
    for (const uint32_t warp : Bits(~barrier.warps)) early.set(warp, group.lanes[warp]);
    if (!early.empty()) next.waiting.add(group.split(early));
    if (group.lanes.empty()) continue;
    const Instruction& instruction = *group.pc++;
    if (instruction.output_count != 0) {
      const uint64_t result = reduce_votes(instruction.get<BarrierKind>().reduction,
                                           barrier.true_votes, barrier.voters);
      block_.enter(group);
      group.lanes.for_each(
          [&](uint32_t thread) { block_.registers.set(instruction.output(), thread, result); });
    }
    released.add(group.lanes);
    ready_.add(std::move(group));
  }
  if (block_.observer && barrier.expected == 0) block_.observer->on_block_sync();
  if (block_.observer && barrier.expected != 0)
    block_.observer->on_counted_barrier_open(number, released);
  if (next.partial.empty()) in_use_ &= ~lane_bit[number];
  barrier = std::move(next);
}

std::vector<const ThreadGroup*> Barriers::waiting() const {
  std::vector<const ThreadGroup*> groups;
  for (const Barrier& barrier : barriers_) {
    for (const ThreadGroup& group : barrier.waiting.groups()) groups.push_back(&group);
  }
  return groups;
}

}  // namespace kerndock::ptx
