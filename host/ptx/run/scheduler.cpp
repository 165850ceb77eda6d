#include "ptx/run/scheduler.hpp"

#include <algorithm>
#include <utility>

#include "ptx/code/processor.hpp"
#include "ptx/run/calls.hpp"

namespace kerndock::ptx {
namespace {

constexpr uint32_t passes_per_turn = 1 << 14;
constexpr uint32_t idle_passes_before_yield = 2;
constexpr uint32_t idle_rounds_before_stall = 8;

/// Returns whether a range of instructions can all run under one mask of lanes.
bool is_simple(const Instruction* pc, const Instruction* end) {
  while (pc != end && pc->flow == Flow::next && !pc->is_guarded && !pc->is_steady) ++pc;
  return pc == end;
}

}  // namespace

Scheduler::Scheduler(Grid& grid, Cluster& cluster, uint32_t rank)
    : block_(grid, cluster, rank), barriers_(block_, ready_), rendezvous_(block_, ready_) {}

void Scheduler::start(uint64_t block_number) {
  barriers_.reset();
  passes_ = idle_passes_ = idle_rounds_ = 0;
  has_polled_ = false;
  ready_.add(block_.start(block_number));
}

[[gnu::flatten]] void Scheduler::run_ready_groups(Scheduler& scheduler) {
  while (!scheduler.ready_.empty()) scheduler.advance();
}

BlockStatus Scheduler::run() {
  static const auto run_ready = for_this_processor<run_ready_groups, true>();
  block_.failed_waits.clear();
  has_progressed_ = block_.polled_globally = false;
  for (;;) {
    run_ready(*this);
    if (block_.alive.empty()) return BlockStatus::finished;
    if (yielded_.empty()) throw deadlock();
    std::swap(ready_, yielded_);
    if (passes_ < passes_per_turn && ++idle_rounds_ < idle_rounds_before_stall) continue;
    const bool has_worked = passes_ >= passes_per_turn || has_progressed_ || block_.progressed;
    const bool has_looped = passes_ != 0;
    passes_ = idle_rounds_ = 0;
    if (!std::exchange(has_polled_, false)) return BlockStatus::running;
    if (block_.polled_globally || block_.failed_waits.empty()) return BlockStatus::stalled;
    block_.progressed = false;
    if (has_worked) return BlockStatus::running;
    // A loop that tests no mbarrier may end by itself, like one of atomics that change nothing.
    const bool tests_mbarrier = std::ranges::any_of(
        block_.failed_waits, [](const FailedWait& failed) { return failed.mbarrier != 0; });
    return has_looped && !tests_mbarrier ? BlockStatus::stalled : BlockStatus::stuck;
  }
}

/// Runs the group that is furthest behind until it waits, ends or overtakes another.
void Scheduler::advance() {
  current_ = ready_.take();
  block_.enter(current_);
  for (;;) {
    if (current_.pc->flow == Flow::next) {
      run_straight();
    } else if (!run_control_flow()) {
      return;
    }
    if (ready_.empty()) continue;
    const auto order = compare_places(current_, ready_.next());
    if (order > 0) return ready_.add(std::move(current_));
    if (order < 0) continue;
    ready_.merge_next_into(current_);
    block_.regions.set_local_top(current_.local_top);
  }
}

/// Runs up to the next instruction that changes control flow, or to where the next group waits.
void Scheduler::run_straight() {
  const Instruction* const meeting = ready_.empty() ? nullptr : ready_.next().pc;
  const Instruction* pc = current_.pc;
  do {
    if (pc->is_guarded) {
      run_guarded(*pc);
    } else {
      execute(*pc, pc->is_steady ? steady_lanes() : current_.lanes);
    }
    ++pc;
  } while (pc != meeting && pc->flow == Flow::next);
  current_.pc = pc;
}

Condition Scheduler::guard_of(const Instruction& instruction) {
  const auto words = block_.registers.column<uint32_t>(instruction.guard);
  const uint32_t flip = instruction.guard_negated ? all_lanes : 0;
  if (instruction.guard.bank == Bank::predicate) return {words[0], flip};
  for (const uint32_t warp : current_.lanes.warps()) gathered_guard_[warp] = *words[warp];
  return {gathered_guard_.data(), flip};
}

void Scheduler::run_guarded(const Instruction& instruction) {
  if (block_.is_stepped) block_.observer->on_guard(instruction, current_.lanes);
  const Condition guard = guard_of(instruction);
  const LaneSet::Division division = current_.lanes.test(guard);
  if (division.yes == 0) return;
  LaneSet lanes = current_.lanes;
  lanes.keep(guard, division.yes);
  execute(instruction, lanes);
}

/// Returns the lanes that must compute a steady register. One warp does it for the whole block
/// until the block diverges, when each warp gets its own copy.
const LaneSet& Scheduler::steady_lanes() {
  if (!block_.registers.shares_steady()) return current_.lanes;
  if (is_whole()) return block_.one_warp;
  block_.registers.spread_steady();
  return current_.lanes;
}

/// Splits the current group at a guarded instruction. It queues the lanes that take a forward
/// branch, or for any other instruction the lanes that skip it. Returns true if the current group
/// then executes the instruction, and false if it goes on to the next.
bool Scheduler::apply_guard(const Instruction& instruction) {
  const Condition guard = guard_of(instruction);
  const auto [yes, no] = current_.lanes.test(guard);
  if (yes == 0 || no == 0) return no == 0;
  const Instruction* target =
      instruction.flow == Flow::branch ? target_of(instruction, 0) : &instruction;
  const bool skips = target > &instruction;
  // The body of a simple `if` runs under a mask, and the group stays whole.
  if (skips && ready_.empty() && is_simple(&instruction + 1, target)) {
    LaneSet lanes = current_.lanes;
    lanes.keep(!guard, no);
    for (const Instruction* pc = &instruction + 1; pc != target; ++pc) execute(*pc, lanes);
    return true;
  }
  ThreadGroup other = current_;
  other.pc = skips ? target : &instruction + 1;
  ThreadGroup& taken = skips ? other : current_;
  ThreadGroup& not_taken = skips ? current_ : other;
  taken.lanes.keep(guard, yes);
  not_taken.lanes.keep(!guard, no);
  ready_.add(std::move(other));
  return !skips;
}

bool Scheduler::run_control_flow() {
  const Instruction& instruction = *current_.pc;
  const auto is_taken = [&] {
    if (block_.is_stepped) block_.observer->on_guard(instruction, current_.lanes);
    const auto words = block_.registers.column<uint32_t>(instruction.guard);
    return words.warp_bytes == 0 ? (*words[0] != 0) != instruction.guard_negated
                                 : apply_guard(instruction);
  };
  if (instruction.is_guarded && !is_taken()) {
    ++current_.pc;
    return true;
  }
  if (block_.is_stepped) block_.observer->on_control_flow(instruction, current_.lanes);
  switch (instruction.flow) {
    case Flow::branch:
      current_.pc = target_of(instruction, 0);
      return current_.pc > &instruction || loop_back();
    case Flow::branch_table:
      return branch_by_table();
    case Flow::barrier:
      return barriers_.arrive(current_, is_whole());
    case Flow::collective:
      return rendezvous_.arrive(current_);
    case Flow::wait:
      return wait();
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

[[gnu::noinline]] bool Scheduler::branch_by_table() {
  const Instruction& instruction = *current_.pc;
  const uint64_t index = keep_first_value(instruction.input(0));
  if (index >= instruction.targets.size()) {
    throw block_.fault(instruction, current_.lanes.first_thread(),
                       fmt::format("a branch table has no entry {}", index));
  }
  current_.pc = target_of(instruction, index);
  return current_.pc > &instruction || loop_back();
}

/// Makes the current group yield at a backward branch if its loop seems to wait, or has used up its
/// turn. A loop that waits for a lock would otherwise starve the holder, which stands further on.
bool Scheduler::loop_back() {
  if (block_.progressed) {
    has_progressed_ = true;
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

/// Makes those of the current group yield that must go on waiting, to try again later.
[[gnu::noinline]] bool Scheduler::wait() {
  const Instruction& instruction = *current_.pc;
  LaneSet held = current_.lanes;
  held.remove(instruction.get<Wait>().may_pass(block_, current_.lanes));
  if (!held.empty()) {
    block_.note_failed_wait(instruction, held.first_thread(), 0, instruction.get<Wait>().subject);
    has_polled_ = true;
    yielded_.add(current_.split(held));
  }
  ++current_.pc;
  return !current_.lanes.empty();
}

bool Scheduler::exit() {
  has_progressed_ = true;
  if (block_.observer) block_.observer->on_exit(current_.lanes);
  if (is_whole()) {
    block_.alive = {};
    return false;
  }
  block_.alive.remove(current_.lanes);
  rendezvous_.release();
  barriers_.release();
  return false;
}

[[gnu::noinline]] uint64_t Scheduler::keep_first_value(Operand operand) {
  const Registers& registers = block_.registers;
  const uint64_t value = registers.get(operand, current_.lanes.first_thread());
  LaneSet others;
  current_.lanes.for_each([&](uint32_t thread) {
    const uint32_t warp = thread / warp_size;
    if (registers.get(operand, thread) == value) return;
    others.set(warp, others[warp] | lane_bit[thread % warp_size]);
  });
  if (!others.empty()) ready_.add(current_.split(others));
  return value;
}

Error Scheduler::deadlock() const {
  std::vector<const ThreadGroup*> waiting = barriers_.waiting();
  for (const ThreadGroup& group : rendezvous_.waiting()) waiting.push_back(&group);
  std::string text = "deadlock: every thread of a block is waiting";
  for (size_t i = 0; i < std::min<size_t>(waiting.size(), 4); ++i) {
    const ThreadGroup& group = *waiting[i];
    text += fmt::format("; {} at {} for {}", block_.describe_thread(group.lanes.first_thread()),
                        block_.describe_location(block_.locate(*group.pc, group)),
                        group.pc->flow == Flow::barrier ? "a barrier" : "the lanes in its mask");
  }
  return device_error("{}", text);
}

}  // namespace kerndock::ptx
