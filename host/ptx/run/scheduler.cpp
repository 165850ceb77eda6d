#include "ptx/run/scheduler.hpp"

#include <utility>

#include "ptx/run/calls.hpp"
#include "ptx/sanitize/watch.hpp"

namespace kerndock::ptx {
namespace {

constexpr uint32_t passes_per_turn = 1 << 14;
constexpr uint32_t idle_passes_before_yield = 2;
constexpr uint32_t idle_rounds_before_stall = 8;

}  // namespace

Scheduler::Scheduler(Grid& grid)
    : block_(grid), barriers_(block_, ready_), rendezvous_(block_, ready_) {}

void Scheduler::start(uint64_t block_number) {
  barriers_.reset();
  passes_ = idle_passes_ = idle_rounds_ = 0;
  has_polled_ = false;
  ready_.add(block_.start(block_number));
}

Status Scheduler::run() {
  for (;;) {
    while (!ready_.empty()) advance();
    if (block_.alive.empty()) return Status::finished;
    if (yielded_.empty()) throw deadlock();
    std::swap(ready_, yielded_);
    if (passes_ >= passes_per_turn || ++idle_rounds_ >= idle_rounds_before_stall) {
      passes_ = idle_rounds_ = 0;
      return std::exchange(has_polled_, false) ? Status::stalled : Status::running;
    }
  }
}

/// Runs the hindmost group until it waits, ends or catches up with another.
void Scheduler::advance() {
  current_ = ready_.take();
  block_.enter(current_);
  do {
    if (current_.pc->flow == Flow::next) {
      run_straight();
    } else if (!steer()) {
      return;
    }
  } while (ready_.empty() || compare_places(current_, ready_.next()) < 0);
  ready_.add(std::move(current_));
}

void Scheduler::run_straight() {
  const Instruction* const meeting = ready_.empty() ? nullptr : ready_.next().pc;
  const Instruction* pc = current_.pc;
  do {
    if (!pc->is_guarded) {
      pc->handler(block_, *pc, current_.lanes);
    } else if (const Lanes lanes = guarded_lanes(*pc); !lanes.empty()) {
      pc->handler(block_, *pc, lanes);
    }
    ++pc;
  } while (pc != meeting && pc->flow == Flow::next);
  current_.pc = pc;
}

Lanes Scheduler::guarded_lanes(const Instruction& instruction) const {
  const auto guard = block_.registers.column<uint32_t>(instruction.guard);
  const uint32_t flip = instruction.guard_negated ? all_lanes : 0;
  Lanes lanes;
  for (const uint32_t warp : current_.lanes.warps()) {
    lanes.set(warp, current_.lanes[warp] & (*guard[warp] ^ flip));
  }
  return lanes;
}

bool Scheduler::steer() {
  const Instruction& instruction = *current_.pc;
  if (instruction.is_guarded) {
    const Lanes taken = guarded_lanes(instruction);
    if (taken.empty()) {
      ++current_.pc;
      return true;
    }
    if (instruction.flow == Flow::branch) return branch(taken);
    if (taken != current_.lanes) {
      Group rest = current_.split(taken);
      std::swap(rest.lanes, current_.lanes);
      ++rest.pc;
      ready_.add(std::move(rest));
    }
  }
  switch (instruction.flow) {
    case Flow::branch:
      return branch(current_.lanes);
    case Flow::branch_table:
      return branch_by_table();
    case Flow::barrier:
      return barriers_.arrive(current_);
    case Flow::collective:
      return rendezvous_.arrive(current_);
    case Flow::call:
      enter_call(block_, instruction.operands.empty() ? 0 : keep_first_value(instruction.input(0)));
      return true;
    case Flow::ret:
      leave_call(block_);
      return true;
    default:
      return exit();
  }
}

bool Scheduler::branch(const Lanes& taken) {
  const Instruction* const from = current_.pc;
  const Instruction* const target = &current_.code->instructions[from->targets[0]];
  if (taken != current_.lanes) {
    Group other = current_.split(taken);
    if (target > from) {
      other.pc = target;
      ready_.add(std::move(other));
      ++current_.pc;
      return true;
    }
    std::swap(other.lanes, current_.lanes);
    ++other.pc;
    ready_.add(std::move(other));
  }
  current_.pc = target;
  return target > from || loop_back();
}

bool Scheduler::branch_by_table() {
  const Instruction& instruction = *current_.pc;
  const uint64_t index = keep_first_value(instruction.input(0));
  if (index >= instruction.targets.size()) {
    throw block_.fault(instruction, current_.lanes.first_thread(),
                       fmt::format("a branch table has no entry {}", index));
  }
  current_.pc = &current_.code->instructions[instruction.targets[index]];
  return current_.pc > &instruction || loop_back();
}

/// A loop that waits for a lock would otherwise starve the holder, who stands further on.
bool Scheduler::loop_back() {
  if (block_.progressed) {
    idle_passes_ = idle_rounds_ = 0;
  } else if (block_.polled) {
    ++idle_passes_;
  }
  has_polled_ |= block_.polled;
  block_.polled = block_.progressed = false;
  if (++passes_ % passes_per_turn != 0 && idle_passes_ < idle_passes_before_yield) return true;
  idle_passes_ = 0;
  yielded_.add(std::move(current_));
  return false;
}

bool Scheduler::exit() {
  if (block_.watch) block_.watch->barriers.exit(current_.lanes);
  block_.alive.remove(current_.lanes);
  if (block_.alive.empty()) return false;
  rendezvous_.release();
  barriers_.release();
  return false;
}

uint64_t Scheduler::keep_first_value(Operand operand) {
  const Registers& registers = block_.registers;
  const uint64_t value = registers.get(operand, current_.lanes.first_thread());
  Lanes others;
  current_.lanes.for_each([&](uint32_t thread) {
    const uint32_t warp = thread / warp_size;
    if (registers.get(operand, thread) == value) return;
    others.set(warp, others[warp] | lane_bit[thread % warp_size]);
  });
  if (!others.empty()) ready_.add(current_.split(others));
  return value;
}

Error Scheduler::deadlock() const {
  std::vector<const Group*> waiting = barriers_.waiting();
  for (const Group& group : rendezvous_.waiting()) waiting.push_back(&group);
  std::string text = "deadlock: every thread of a block is waiting";
  for (size_t i = 0; i < std::min<size_t>(waiting.size(), 4); ++i) {
    const Group& group = *waiting[i];
    text += fmt::format("; {} at {} for {}", block_.describe_thread(group.lanes.first_thread()),
                        block_.describe_location(block_.locate(*group.pc, group)),
                        group.pc->flow == Flow::barrier ? "a barrier" : "the lanes in its mask");
  }
  return device_error("{}", text);
}

}  // namespace kerndock::ptx
