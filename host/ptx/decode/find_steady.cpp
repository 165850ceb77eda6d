#include <algorithm>

#include "ptx/decode/passes.hpp"

namespace kerndock::ptx {
namespace {

constexpr int max_sweeps = 16;

/// Finds the registers that may differ between threads. It starts by assuming that none does, and
/// sweeps over the code until it finds no more. A wrong guess about control flow costs only time,
/// because the scheduler checks that the block is still together.
class DivergenceAnalysis {
 public:
  DivergenceAnalysis(const Program& program, const DecodedFunction& kernel, uint32_t registers)
      : instructions_(kernel.instructions), varies_(registers), loop_end_(instructions_.size()) {
    for (const Instruction& instruction : program.before_launch) {
      if (instruction.output().is_register()) varies_[instruction.output().slot] = true;
    }
  }

  bool varies(Operand operand) const {
    return operand.is_register() ? varies_[operand.slot] : operand.bank == Bank::thread;
  }

  /// Returns whether the sweep changed anything.
  bool sweep() {
    bool changed = false;
    uint32_t diverged_until = 0;
    for (uint32_t i = 0; i < instructions_.size(); ++i) {
      const Instruction& instruction = instructions_[i];
      diverged_until = std::max(diverged_until, loop_end_[i]);
      const bool diverged =
          i < diverged_until || (instruction.is_guarded && varies(instruction.guard)) ||
          std::ranges::any_of(instruction.inputs(), [&](Operand input) { return varies(input); });
      if (!diverged && instruction.is_pure && !instruction.is_guarded) continue;
      for (const Operand output : instruction.outputs()) {
        changed |= !varies_[output.slot];
        varies_[output.slot] = true;
      }
      if (!diverged) continue;
      for (const uint32_t target : instruction.targets) {
        diverged_until = std::max(diverged_until, target);
        if (target > i || loop_end_[target] > i) continue;
        loop_end_[target] = i + 1;
        changed = true;
      }
    }
    return changed;
  }

 private:
  const std::vector<Instruction>& instructions_;
  std::vector<bool> varies_;
  /// For the first instruction of each loop that threads may leave at different times, its end.
  std::vector<uint32_t> loop_end_;
};

}  // namespace

void find_steady(Program& program, DecodedFunction& kernel, uint32_t registers) {
  DivergenceAnalysis divergence(program, kernel, registers);
  for (int sweeps = 0; divergence.sweep(); ++sweeps) {
    if (sweeps == max_sweeps) return;
  }
  std::vector<uint32_t> slots(registers, UINT32_MAX);
  const auto move_to_bank = [&](Operand& operand) {
    if (!operand.is_register() || divergence.varies(operand)) return;
    uint32_t& slot = slots[operand.slot];
    if (slot == UINT32_MAX) slot = program.steady_slots++;
    operand = {slot, Bank::steady, operand.kind};
  };
  for (Instruction& instruction : kernel.instructions) {
    std::ranges::for_each(instruction.operands, move_to_bank);
    if (instruction.is_guarded) move_to_bank(instruction.guard);
    instruction.is_steady = instruction.is_pure && instruction.output().bank == Bank::steady;
  }
}

}  // namespace kerndock::ptx
