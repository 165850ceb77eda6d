#include <algorithm>
#include <optional>

#include "ptx/decode/passes.hpp"

namespace kerndock::ptx {
namespace {

/// Lifts the instructions whose results never change. A register that is written in one place, from
/// values that never change, has the same value wherever it is read, so control flow does not
/// matter.
class Lifter {
 public:
  Lifter(Program& program, const DecodedFunction& kernel, uint32_t registers)
      : program_(program),
        writes_(registers),
        replacement_(registers),
        per_block_(program.uniform_slots) {
    for (const Instruction& instruction : kernel.instructions) {
      for (const Operand output : instruction.outputs()) ++writes_[output.slot];
    }
    for (const auto slot : {UniformSlot::index_x, UniformSlot::index_y, UniformSlot::index_z}) {
      per_block_[operand_of(slot).slot] = true;
    }
  }

  /// Moves the instruction out of the kernel if it can, and returns whether it did.
  bool lift(Instruction& instruction) {
    if (!instruction.is_pure || instruction.is_guarded || writes_[instruction.output().slot] != 1) {
      return false;
    }
    bool varies = false;
    bool per_block = false;
    for (const Operand written : instruction.inputs()) {
      if (written.is_register() && !replacement_[written.slot]) return false;
      const Operand input = replaced(written);
      varies |= !input.is_uniform();
      per_block |= input.bank == Bank::uniform && per_block_[input.slot];
    }
    if (varies && per_block) return false;
    Operand result = instruction.output();
    if (instruction.is_copy) {
      replacement_[result.slot] = replaced(instruction.input(0));
      return true;
    }
    if (!varies) {
      result = {program_.uniform_slots++, Bank::uniform, result.kind};
      per_block_.push_back(per_block);
    }
    replacement_[instruction.output().slot] = result;
    rewrite(instruction);
    auto& destination = per_block ? program_.before_block : program_.before_launch;
    destination.push_back(std::move(instruction));
    return true;
  }

  /// Returns whether an operand has the same values in every block.
  bool is_fixed(Operand operand) const {
    if (operand.is_register() && !replacement_[operand.slot]) return false;
    operand = replaced(operand);
    return operand.bank != Bank::uniform || !per_block_[operand.slot];
  }

  void rewrite(Instruction& instruction) const {
    for (Operand& operand : instruction.operands) operand = replaced(operand);
    if (instruction.is_guarded) instruction.guard = replaced(instruction.guard);
  }

 private:
  Operand replaced(Operand operand) const {
    return operand.is_register() ? replacement_[operand.slot].value_or(operand) : operand;
  }

  Program& program_;
  std::vector<uint32_t> writes_;
  std::vector<std::optional<Operand>> replacement_;
  std::vector<bool> per_block_;  // for each uniform slot
};

}  // namespace

void remove_instructions(std::vector<Instruction>& instructions,
                         const std::function<bool(Instruction&)>& goes) {
  std::vector<Instruction> kept;
  std::vector<uint32_t> moved_to;
  for (Instruction& instruction : instructions) {
    moved_to.push_back(kept.size());
    if (!goes(instruction)) kept.push_back(std::move(instruction));
  }
  for (Instruction& instruction : kept) {
    for (uint32_t& target : instruction.targets) target = moved_to[target];
  }
  instructions = std::move(kept);
}

void lift_invariants(Program& program, DecodedFunction& kernel, uint32_t registers) {
  Lifter lifter(program, kernel, registers);
  remove_instructions(kernel.instructions,
                      [&](Instruction& instruction) { return lifter.lift(instruction); });
  for (Instruction& instruction : kernel.instructions) {
    instruction.access.is_fixed =
        instruction.access.space == Space::shared && lifter.is_fixed(instruction.input(0));
    lifter.rewrite(instruction);
  }
}

}  // namespace kerndock::ptx
