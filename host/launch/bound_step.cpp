#include "launch/bound_step.hpp"

#include <algorithm>

namespace kerndock::launch {

bool BoundStep::reads_buffer_of(size_t operand) const {
  return std::ranges::any_of(operands, [&](const Operand& other) {
    return other.read && other.buffer == operands[operand].buffer;
  });
}

bool BoundStep::writes_buffer_of(size_t operand) const {
  return std::ranges::any_of(operands, [&](const Operand& other) {
    return other.written && other.buffer == operands[operand].buffer;
  });
}

void BoundStep::allow_split(size_t row_count, size_t halo_rows) {
  for (const Operand& operand : operands) {
    const size_t size = operand.type.size();
    if (operand.role == Role::rows && (size == 0 || size % row_count != 0)) return;
    if (is_reduction(operand.role) && (halo_rows > 0 || size == 0)) return;
    for (const Operand& other : operands) {
      if (other.buffer == operand.buffer && other.written && other.role != operand.role) return;
    }
  }
  rows = row_count;
  halo = std::min(halo_rows, row_count);
}

}  // namespace kerndock::launch
