#pragma once

#include "ptx/run/barriers.hpp"
#include "ptx/run/block.hpp"
#include "ptx/run/rendezvous.hpp"

namespace kerndock::ptx {

enum class BlockStatus {
  finished,
  running,  // it has had its turn
  stalled,  // it seems to wait for another block
};

/// Takes a block's threads through the program: divergence, calls, waiting and turns.
class Scheduler {
 public:
  explicit Scheduler(Grid& grid);

  void start(uint64_t block_number);
  uint64_t block_number() const { return block_.number; }

  /// Can be called again unless the block has finished.
  BlockStatus run();

 private:
  void advance();
  void run_straight();
  Condition guard_of(const Instruction& instruction);
  void run_guarded(const Instruction& instruction);
  const LaneSet& steady_lanes();
  bool apply_guard(const Instruction& instruction);

  const Instruction* target_of(const Instruction& branch, size_t index) const {
    return &current_.code->instructions[branch.targets[index]];
  }

  /// Whether the current group is all that is left of the block.
  bool is_whole() const {
    return ready_.empty() && yielded_.empty() && barriers_.is_idle() &&
           rendezvous_.waiting().empty();
  }

  // These carry out an instruction for the current group. They return false if the group has
  // ended, or has been queued to run later.
  bool run_control_flow();
  bool branch_by_table();
  bool loop_back();
  bool exit();

  /// Keeps the current group's lanes in which the operand is as in the first, and gives its value.
  uint64_t keep_first_value(Operand operand);
  Error deadlock() const;

  Block block_;
  ThreadGroup current_;
  GroupQueue ready_;
  GroupQueue yielded_;
  Barriers barriers_;
  Rendezvous rendezvous_;
  std::array<uint32_t, max_warps> gathered_guard_{};
  uint32_t passes_ = 0;       // through loops, in this turn
  uint32_t idle_passes_ = 0;  // in a row that polled memory and changed none
  uint32_t idle_rounds_ = 0;  // in a row in which every group yielded
  bool has_polled_ = false;   // in this turn
};

}  // namespace kerndock::ptx
