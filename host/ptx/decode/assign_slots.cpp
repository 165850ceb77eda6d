#include <algorithm>
#include <queue>

#include "ptx/decode/passes.hpp"

namespace kerndock::ptx {
namespace {

constexpr uint32_t forever = UINT32_MAX;

/// The instructions from `first` to `last`, over which a register holds a value.
struct Life {
  uint32_t first = forever;
  uint32_t last = 0;
  Kind kind = Kind::narrow;
  bool is_read = false;
  bool crosses_branch = false;  // or may still hold a value from an earlier pass of a loop
};

template <class Visit>
void for_registers(Instruction& instruction, const Visit& visit) {
  if (instruction.is_guarded && instruction.guard.is_register()) visit(instruction.guard, false);
  for (size_t i = instruction.operands.size(); i-- > 0;) {
    Operand& operand = instruction.operands[i];
    if (operand.is_register()) visit(operand, i < instruction.output_count);
  }
}

std::vector<Life> find_lives(std::vector<Instruction>& instructions, uint32_t registers) {
  std::vector<bool> is_target(instructions.size());
  for (const Instruction& instruction : instructions) {
    for (const uint32_t target : instruction.targets) is_target[target] = true;
  }
  std::vector<Life> lives(registers);
  uint32_t last_target = 0;
  for (uint32_t i = 0; i < instructions.size(); ++i) {
    if (is_target[i]) last_target = i;
    for_registers(instructions[i], [&](Operand operand, bool writes) {
      Life& life = lives[operand.slot];
      if (life.first == forever) {
        life = {i, i, operand.kind, false, !writes || instructions[i].is_guarded};
      }
      life.last = i;
      life.is_read |= !writes;
      life.crosses_branch |= life.first < last_target;
    });
  }
  return lives;
}

/// A value that may go round a loop must last through all of it.
void extend_over_loops(const std::vector<Instruction>& instructions, std::vector<Life>& lives) {
  const auto count = static_cast<uint32_t>(instructions.size());
  std::vector<uint32_t> loop_start(count);
  std::vector<uint32_t> loop_end(count);
  uint32_t start = count;
  uint32_t end = 0;
  for (uint32_t i = count; i-- > 0;) {
    if (i < start) start = end = i;
    for (const uint32_t target : instructions[i].targets) start = std::min(start, target);
    loop_end[i] = end;
  }
  for (uint32_t i = 0; i < count; ++i) {
    loop_start[i] = i > 0 && loop_end[i - 1] == loop_end[i] ? loop_start[i - 1] : i;
  }
  for (Life& life : lives) {
    if (!life.crosses_branch) continue;
    life.first = loop_start[life.first];
    life.last = loop_end[life.last];
  }
}

std::vector<uint32_t> choose_slots(const std::vector<Life>& lives, Code& code) {
  std::vector<uint32_t> order;
  for (uint32_t i = 0; i < lives.size(); ++i) {
    if (lives[i].first != forever) order.push_back(i);
  }
  std::ranges::stable_sort(order, {}, [&](uint32_t i) { return lives[i].first; });
  using Ending = std::pair<uint32_t, uint32_t>;  // a last instruction and its register
  std::priority_queue<Ending, std::vector<Ending>, std::greater<>> living;
  std::array<std::vector<uint32_t>, 3> unused;
  std::vector<uint32_t> slots(lives.size());
  for (const uint32_t index : order) {
    const Life& life = lives[index];
    // Only an instruction that works lane by lane may write where it reads.
    const bool in_place = !life.crosses_branch && code.instructions[life.first].is_pure;
    for (; !living.empty() && living.top().first < life.first + (in_place ? 1 : 0); living.pop()) {
      const uint32_t ended = living.top().second;
      unused[static_cast<size_t>(lives[ended].kind)].push_back(slots[ended]);
    }
    const auto bank = static_cast<size_t>(life.kind);
    if (unused[bank].empty() || life.last == forever)
      unused[bank].push_back(code.frame.slots[bank]++);
    slots[index] = unused[bank].back();
    unused[bank].pop_back();
    living.emplace(life.last, index);
  }
  return slots;
}

void mark_unused_elements(Instruction& instruction, const std::vector<Life>& lives) {
  if (instruction.is_pure || instruction.output_count != instruction.access.count) return;
  for (uint32_t i = 0; i < instruction.output_count; ++i) {
    if (!lives[instruction.output(i).slot].is_read) instruction.access.unused |= 1 << i;
  }
}

}  // namespace

void assign_slots(Code& code, uint32_t registers, Program* program) {
  std::vector<Instruction> nothing;
  std::vector<Instruction>& lifted = program ? program->before_launch : nothing;
  std::vector<Life> lives = find_lives(code.instructions, registers);
  extend_over_loops(code.instructions, lives);
  for (const Instruction& instruction : lifted) {
    const Operand output = instruction.output();
    if (output.is_register()) lives[output.slot] = {0, forever, output.kind, true, true};
  }
  const std::vector<uint32_t> slots = choose_slots(lives, code);
  const auto rename = [&](Operand& operand, bool) { operand.slot = slots[operand.slot]; };
  for (Instruction& instruction : code.instructions) {
    mark_unused_elements(instruction, lives);
    for_registers(instruction, rename);
  }
  for (Instruction& instruction : lifted) for_registers(instruction, rename);
}

}  // namespace kerndock::ptx
