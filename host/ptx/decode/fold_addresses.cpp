#include <algorithm>

#include "ptx/decode/passes.hpp"

namespace kerndock::ptx {
namespace {

/// How far an access may stand from its address's sum. It keeps the pass linear.
constexpr size_t longest_reach = 64;

class AddressFolder {
 public:
  AddressFolder(std::vector<Instruction>& instructions, uint32_t registers)
      : instructions_(instructions), uses_(registers), is_target_(instructions.size() + 1) {
    for (const Instruction& instruction : instructions) {
      for (const Operand operand : instruction.operands) {
        if (operand.is_register()) ++uses_[operand.slot];
      }
      for (const uint32_t target : instruction.targets) is_target_[target] = true;
    }
  }

  /// Moves a sum into the accesses that use it, if nothing else does, and returns whether it did.
  bool fold(size_t index) {
    const Instruction& sum = instructions_[index];
    if (!sum.is_wide_sum || sum.is_guarded ||
        sum.input(0).is_uniform() == sum.input(1).is_uniform())
      return false;
    const size_t uniform_input = sum.input(0).is_uniform() ? 0 : 1;
    const Operand varying = sum.input(1 - uniform_input);
    const std::vector<Instruction*> accesses = accesses_after(index, varying);
    if (accesses.size() + 1 != uses_[sum.output().slot]) return false;
    for (Instruction* access : accesses) {
      access->operands[access->output_count] = varying;
      access->access.displacement = sum.input(uniform_input);
    }
    if (varying.is_register()) uses_[varying.slot] += accesses.size() - 1;
    return true;
  }

 private:
  /// Returns the accesses through a sum that surely follow it while `varying` keeps its value.
  std::vector<Instruction*> accesses_after(size_t index, Operand varying) {
    const Operand address = instructions_[index].output();
    std::vector<Instruction*> accesses;
    const size_t end = std::min(index + longest_reach, instructions_.size());
    for (size_t next = index + 1; next < end && !is_target_[next]; ++next) {
      Instruction& instruction = instructions_[next];
      if (instruction.flow != Flow::next) break;
      if (instruction.is_load_or_store && instruction.input(0) == address &&
          !instruction.access.displacement) {
        accesses.push_back(&instruction);
      }
      if (std::ranges::count(instruction.outputs(), varying) > 0) break;
    }
    return accesses;
  }

  std::vector<Instruction>& instructions_;
  std::vector<size_t> uses_;  // how often each register is read or written
  std::vector<bool> is_target_;
};

}  // namespace

void fold_addresses(DecodedFunction& kernel, uint32_t registers) {
  AddressFolder folder(kernel.instructions, registers);
  size_t index = 0;
  remove_instructions(kernel.instructions,
                      [&](Instruction& /*instruction*/) { return folder.fold(index++); });
}

}  // namespace kerndock::ptx
