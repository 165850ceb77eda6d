#include "ptx/run/rendezvous.hpp"

#include <algorithm>

namespace kerndock::ptx {
namespace {

uint32_t named_lanes(const WarpExchange& exchange) {
  uint32_t named = 0;
  for (uint32_t i = 0; i < warp_size; ++i) {
    named |= exchange.members[i] & ((exchange.lanes & lane_bit[i]) != 0 ? all_lanes : 0);
  }
  return named;
}

bool can_meet(const ThreadGroup& a, const ThreadGroup& b) {
  const auto& collective = a.pc->get<Collective>();
  if (collective.kind == Collective::Kind::matrix) return &a == &b;
  return collective.run == b.pc->get<Collective>().run;
}

}  // namespace

/// Runs the shuffle on the lanes' own numbers, and then restores its output.
WarpOf<uint64_t> shuffle_sources(Block& block, const Instruction& shuffle,
                                 const WarpExchange& exchange) {
  Registers& registers = block.registers;
  WarpOf<uint64_t> earlier;
  WarpOf<uint64_t> sources;
  WarpExchange numbered = exchange;
  numbered.present = all_lanes;
  for (uint32_t lane = 0; lane < warp_size; ++lane) numbered.values[lane] = lane;
  registers.get_warp(shuffle.output(), exchange.warp, earlier);
  shuffle.get<Collective>().run(block, shuffle, numbered);
  registers.get_warp(shuffle.output(), exchange.warp, sources);
  registers.set_warp(shuffle.output(), exchange.warp, exchange.lanes, earlier);
  return sources;
}

void Rendezvous::offer(const Instruction& instruction, WarpExchange& exchange) const {
  const uint32_t* members = block_.registers.column<uint32_t>(instruction.input(0))[exchange.warp];
  std::copy_n(members, warp_size, exchange.members.begin());
  block_.registers.get_warp(instruction.input(1), exchange.warp, exchange.values);
}

void Rendezvous::deposit(const WarpExchange& exchange) {
  offers_.resize(max_warps);
  WarpExchange& kept = offers_[exchange.warp];
  commit(kept.members.data(), exchange.members, exchange.lanes);
  commit(kept.values.data(), exchange.values, exchange.lanes);
}

/// Tells the observer which lanes have met. Lanes with different masks meet separately.
void Rendezvous::synchronize(const Instruction& instruction, const WarpExchange& exchange) {
  if (!block_.observer || !instruction.get<Collective>().orders_memory()) return;
  for (uint32_t left = exchange.present; left != 0;) {
    const uint32_t lanes = (exchange.members[lowest(left)] | lane_bit[lowest(left)]) & left;
    block_.observer->on_warp_sync(exchange.warp, lanes);
    left &= ~lanes;
  }
}

void Rendezvous::run(const Instruction& instruction, const WarpExchange& exchange) {
  if (block_.observer) return block_.observer->run_collective(instruction, exchange);
  instruction.get<Collective>().run(block_, instruction, exchange);
}

bool Rendezvous::arrive(ThreadGroup& group) {
  const Instruction& instruction = *group.pc;
  LaneSet early;
  WarpExchange exchange;
  for (const uint32_t warp : group.lanes.warps()) {
    exchange.warp = warp;
    exchange.lanes = exchange.present = group.lanes[warp];
    offer(instruction, exchange);
    const uint32_t absent = block_.alive[warp] & ~exchange.lanes;
    if (absent != 0 && (named_lanes(exchange) & absent) != 0) {
      deposit(exchange);
      early.set(warp, exchange.lanes);
    } else {
      synchronize(instruction, exchange);
      run(instruction, exchange);
    }
  }
  if (!early.empty()) {
    waiting_.add(group.split(early));
    release();
    block_.enter(group);
  }
  ++group.pc;
  return !group.lanes.empty();
}

uint32_t Rendezvous::lanes_naming(const ThreadGroup& group, uint32_t warp, uint32_t members) const {
  uint32_t lanes = 0;
  for (const uint32_t lane : Bits(group.lanes[warp])) {
    if (offers_[warp].members[lane] == members) lanes |= lane_bit[lane];
  }
  return lanes;
}

void Rendezvous::release() {
  for (const ThreadGroup& group : waiting_.groups()) {
    for (const uint32_t warp : group.lanes.warps()) {
      for (uint32_t left = group.lanes[warp]; left != 0;) {
        const uint32_t members = offers_[warp].members[lowest(left)];
        left &= ~lanes_naming(group, warp, members);
        meet(group, warp, members);
      }
    }
  }
  std::erase_if(waiting_.groups(), [](const ThreadGroup& group) { return group.lanes.empty(); });
}

/// Executes the instruction for the lanes whose mask is `members`, if all of them are waiting.
void Rendezvous::meet(const ThreadGroup& first, uint32_t warp, uint32_t members) {
  WarpExchange& exchange = offers_[warp];
  exchange.warp = warp;
  exchange.present = 0;
  for (const ThreadGroup& group : waiting_.groups()) {
    if (can_meet(first, group)) exchange.present |= lanes_naming(group, warp, members);
  }
  if ((members & block_.alive[warp] & ~exchange.present) != 0) return;
  synchronize(*first.pc, exchange);
  for (ThreadGroup& group : waiting_.groups()) {
    exchange.lanes = group.lanes[warp] & exchange.present;
    if (exchange.lanes == 0) continue;
    ThreadGroup part = group.split(LaneSet::of_warp(warp, exchange.lanes));
    block_.enter(part);
    run(*part.pc, exchange);
    ++part.pc;
    ready_.add(std::move(part));
  }
}

}  // namespace kerndock::ptx
