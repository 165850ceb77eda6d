#include "expr/column.hpp"

#include <algorithm>

#include "core/convert.hpp"

namespace kerndock::expr {
namespace {

bool is_int64(const Value& value) {
  const auto* integer = std::get_if<Integer>(&value);
  return integer != nullptr && fits_int64(*integer);
}

bool is_double(const Value& value) { return std::holds_alternative<double>(value); }

bool equals_a_double(const Value& value) {
  const auto* integer = std::get_if<Integer>(&value);
  return integer != nullptr ? fits_double(*integer) : is_double(value);
}

void store_value(const Value& value, DType dtype, void* element, size_t index) {
  if (const auto* complex = std::get_if<Complex>(&value)) {
    return convert(DType::complex128, complex, dtype, element, 1, index);
  }
  constexpr std::array held{DType::int64, DType::uint64, DType::float64};
  const Number number = number_of(value);
  std::visit([&](auto plain) { convert(held[number.index()], &plain, dtype, element, 1, index); },
             number);
}

}  // namespace

void simplify(Column& column) {
  const auto& values = std::get<std::vector<Value>>(column);
  if (std::ranges::all_of(values, is_int64)) {
    std::vector<int64_t> integers(values.size());
    std::ranges::transform(values, integers.begin(), [](const Value& value) {
      return static_cast<int64_t>(std::get<Integer>(value));
    });
    column = std::move(integers);
  } else if (std::ranges::all_of(values, is_double)) {
    std::vector<double> reals(values.size());
    std::ranges::transform(values, reals.begin(), real_of);
    column = std::move(reals);
  }
}

Column repeated(const Value& value, size_t count) {
  if (is_int64(value)) return std::vector(count, static_cast<int64_t>(std::get<Integer>(value)));
  if (is_double(value)) return std::vector(count, std::get<double>(value));
  return std::vector(count, value);
}

const double* exact_reals(const Column& column, size_t count, std::vector<double>& spare) {
  if (const auto* reals = view<double>(column)) return reals;
  spare.resize(count);
  if (const auto* integers = view<int64_t>(column)) {
    for (size_t k = 0; k < count; ++k) {
      if (!fits_double(integers[k])) return nullptr;
      spare[k] = static_cast<double>(integers[k]);
    }
    return spare.data();
  }
  const auto& values = std::get<std::vector<Value>>(column);
  for (size_t k = 0; k < count; ++k) {
    if (!equals_a_double(values[k])) return nullptr;
    spare[k] = real_of(values[k]);
  }
  return spare.data();
}

void load_column(DType dtype, const void* elements, size_t count, Column& column) {
  if (dtype == DType::uint64) {
    const auto* integers = static_cast<const uint64_t*>(elements);
    std::transform(integers, integers + count, prepare<Value>(column, count),
                   [](uint64_t integer) { return Integer{integer}; });
    simplify(column);
  } else if (is_complex(dtype)) {
    std::vector<Complex> complexes(count);
    convert(dtype, elements, DType::complex128, complexes.data(), count);
    std::ranges::copy(complexes, prepare<Value>(column, count));
  } else if (is_exact(dtype)) {
    convert(dtype, elements, DType::int64, prepare<int64_t>(column, count), count);
  } else {
    convert(dtype, elements, DType::float64, prepare<double>(column, count), count);
  }
}

void store_column(const Column& column, size_t count, DType dtype, void* elements,
                  size_t first_index) {
  if (const auto* integers = view<int64_t>(column)) {
    return convert(DType::int64, integers, dtype, elements, count, first_index);
  }
  std::vector<double> spare;
  if (const double* reals = exact_reals(column, count, spare)) {
    return convert(DType::float64, reals, dtype, elements, count, first_index);
  }
  for (size_t k = 0; k < count; ++k) {
    store_value(value_at(column, k), dtype, static_cast<std::byte*>(elements) + k * size_of(dtype),
                first_index + k);
  }
}

}  // namespace kerndock::expr
