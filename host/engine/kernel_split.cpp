#include "engine/kernel_split.hpp"

#include <algorithm>

namespace kerndock::engine {

size_t split_rows(const job::Split& split, const Buffers& buffers) {
  const job::Text* first = nullptr;
  int64_t rows = 0;
  for (const auto& [name, role] : split.buffers) {
    const Shape& shape = buffers.get(name.text, name.place).type.shape;
    if (role != Role::rows) continue;
    if (shape.empty()) throw input_error("{}: \"{}\" has no rows to split", name.place, name.text);
    if (first != nullptr && shape[0] != rows) {
      throw input_error(
          "{}: \"{}\" has {} rows and \"{}\" has {}; split buffers need as many as each other",
          name.place, name.text, shape[0], first->text, rows);
    }
    first = &name;
    rows = shape[0];
  }
  return rows;
}

Locals split_locals(const job::Split& split, size_t first_row, size_t total_rows) {
  Locals locals;
  if (split.offset) locals.emplace_back(split.offset->text, static_cast<int64_t>(first_row));
  if (split.total) locals.emplace_back(split.total->text, static_cast<int64_t>(total_rows));
  return locals;
}

void assign_roles(const job::Split& split, std::vector<Operand>& operands) {
  for (const auto& [name, role] : split.buffers) {
    if (std::ranges::count(operands, name.text, &Operand::buffer) == 0) {
      throw input_error("{}: \"{}\" is not among the step's arguments", name.place, name.text);
    }
  }
  for (Operand& operand : operands) {
    const auto listed = std::ranges::find(split.buffers, operand.buffer,
                                          [](const auto& entry) { return entry.first.text; });
    if (listed == split.buffers.end() && operand.written) {
      throw input_error(
          "{}: the kernel may write \"{}\"; list it under \"rows\", \"sum\", \"min\" or "
          "\"max\", or under \"whole\" if it is only read",
          split.place, operand.buffer);
    }
    operand.role = listed != split.buffers.end() ? listed->second : Role::whole;
    if (operand.role != Role::rows) operand.written = is_reduction(operand.role);
  }
}

Buffers part_of(const Buffers& whole, const job::Split& split, size_t rows) {
  Buffers part = whole.planning_copy();
  for (const auto& [name, role] : split.buffers) {
    if (role != Role::rows) continue;
    Buffer& buffer = part.get(name.text, name.place);
    buffer.type.shape[0] = static_cast<int64_t>(rows);
    buffer.initial.reset();
  }
  return part;
}

}  // namespace kerndock::engine
