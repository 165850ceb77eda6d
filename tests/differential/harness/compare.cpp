#include "harness/compare.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace kerndock::differential {
namespace {

uint64_t defined_value(const Column& column, uint64_t value) {
  const Type& type = *column.type;
  if (!type.is_float()) return value;
  const uint64_t least_normal = type.least_normal();
  for (int index = 0; index < type.lanes; ++index) {
    const uint64_t lane = type.lane(value, index);
    uint64_t kept = lane;
    if (type.is_nan(lane)) kept = type.sign() - 1;
    if (column.may_flush_least_normal && (lane & ~type.sign()) == least_normal)
      kept ^= least_normal;
    if (kept == type.sign() && !column.zero_has_sign) kept = 0;
    value ^= (lane ^ kept) << (index * type.bits);
  }
  return value;
}

bool is_near(const Column& column, uint64_t a, uint64_t b) {
  const Type& type = *column.type;
  const Tolerance& tolerance = column.tolerance;
  if (column.may_flush_least_normal) {
    // Nothing lies between a flushed zero and the least normal number.
    if ((a & ~type.sign()) == 0) a |= type.least_normal();
    if ((b & ~type.sign()) == 0) b |= type.least_normal();
  }
  if (a == b) return true;
  if (type.is_nan(a) || type.is_nan(b)) return false;
  const bool same_sign = ((a ^ b) & type.sign()) == 0;
  if (same_sign && std::max(a, b) - std::min(a, b) <= tolerance.ulps) return true;
  return std::abs(type.decode(a) - type.decode(b)) < tolerance.absolute;
}

bool agree(const Column& column, uint64_t a, uint64_t b) {
  if (column.tolerance.is_exact()) return a == b;
  const Type& type = *column.type;
  for (int index = 0; index < type.lanes; ++index) {
    if (!is_near(column, type.lane(a, index), type.lane(b, index))) return false;
  }
  return true;
}

}  // namespace

Table defined_part(const Case& test, Table results) {
  const size_t rows = test.rows();
  for (size_t cell = 0; cell < results.size(); ++cell) {
    results[cell] = defined_value(test.results[cell / rows], results[cell]);
  }
  return results;
}

std::string describe_row(const Case& test, size_t row) {
  constexpr size_t operands_shown = 10;
  const uint64_t threads = test.block.count();
  std::string text = fmt::format("thread {} of block {}", row % threads, row / threads);
  for (size_t index = 0; index < std::min(test.operands.size(), operands_shown); ++index) {
    const Column& operand = test.operands[index];
    text += fmt::format("{} {} = {}", index == 0 ? ':' : ',', operand.name,
                        operand.type->show(test.input[index * test.rows() + row]));
  }
  return text;
}

std::string differences(const Case& test, const Table& gpu, const Table& other,
                        std::string_view other_name) {
  const size_t rows = test.rows();
  std::string text;
  size_t wrong_rows = 0;
  for (size_t row = 0; row < rows; ++row) {
    std::string answers;
    for (size_t cell = row; cell < gpu.size(); cell += rows) {
      const Column& column = test.results[cell / rows];
      if (agree(column, gpu[cell], other[cell])) continue;
      answers += fmt::format("    {}: GPU {}, {} {}\n", column.name, column.type->show(gpu[cell]),
                             other_name, column.type->show(other[cell]));
    }
    if (!answers.empty() && ++wrong_rows <= rows_shown) {
      text += fmt::format("  {}\n{}", describe_row(test, row), answers);
    }
  }
  return wrong_rows == 0 ? "" : fmt::format("{} of {} threads differ\n{}", wrong_rows, rows, text);
}

}  // namespace kerndock::differential
