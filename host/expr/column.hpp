#pragma once

#include <cstddef>
#include <cstdint>
#include <variant>
#include <vector>

#include "core/dtype.hpp"
#include "expr/value.hpp"

namespace kerndock::expr {

/// One value for each element of a batch. Plain loops work on the first two forms. The third holds
/// everything else: integers mixed with doubles, integers above int64, and complex numbers.
using Column = std::variant<std::vector<int64_t>, std::vector<double>, std::vector<Value>>;

/// Makes room for `count` values of one form.
template <class T>
T* prepare(Column& column, size_t count) {
  auto* values = std::get_if<std::vector<T>>(&column);
  if (values == nullptr) values = &column.emplace<std::vector<T>>();
  values->resize(count);
  return values->data();
}

/// Returns the column's values, or null if it has another form.
template <class T>
const T* view(const Column& column) {
  const auto* values = std::get_if<std::vector<T>>(&column);
  return values != nullptr ? values->data() : nullptr;
}

inline Value value_at(const Column& column, size_t position) {
  if (const auto* integers = view<int64_t>(column)) return Integer{integers[position]};
  if (const auto* reals = view<double>(column)) return reals[position];
  return std::get<std::vector<Value>>(column)[position];
}

/// Moves a column of the third form to one of the first two, if its values allow.
void simplify(Column& column);

Column repeated(const Value& value, size_t count);

/// Returns the first `count` values as doubles, which are made in `spare` if need be. Returns null
/// if a double cannot hold one of them exactly.
const double* exact_reals(const Column& column, size_t count, std::vector<double>& spare);

void load_column(DType dtype, const void* elements, size_t count, Column& column);

/// Converts by the rules of convert(), whose errors count from `first_index`.
void store_column(const Column& column, size_t count, DType dtype, void* elements,
                  size_t first_index);

}  // namespace kerndock::expr
