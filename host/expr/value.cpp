#include "expr/value.hpp"

#include <fmt/format.h>

#include <cmath>

#include "core/error.hpp"

namespace kerndock::expr {

Value value_of(const Number& number) {
  if (const auto* integer = std::get_if<int64_t>(&number)) return Integer{*integer};
  if (const auto* integer = std::get_if<uint64_t>(&number)) return Integer{*integer};
  return std::get<double>(number);
}

Number number_of(const Value& value) {
  if (const auto* integer = std::get_if<Integer>(&value)) {
    if (fits_int64(*integer)) return static_cast<int64_t>(*integer);
    return static_cast<uint64_t>(*integer);
  }
  if (complex_of(value).imag() != 0) {
    throw input_error("{} is complex, but a real number is needed; use real(), imag() or abs()",
                      describe(value));
  }
  return real_of(value);
}

Complex complex_of(const Value& value) {
  if (const auto* complex = std::get_if<Complex>(&value)) return *complex;
  return real_of(value);
}

std::optional<Integer> whole_of(const Value& value) {
  if (const auto* integer = std::get_if<Integer>(&value)) return *integer;
  const auto* real = std::get_if<double>(&value);
  if (real == nullptr || std::trunc(*real) != *real || std::abs(*real) > 0x1p64) return {};
  return static_cast<Integer>(*real);
}

std::string describe(const Value& value) {
  if (const auto* integer = std::get_if<Integer>(&value)) return fmt::format("{}", *integer);
  if (const auto* real = std::get_if<double>(&value)) return fmt::format("{}", *real);
  return fmt::format("({})", format_element(DType::complex128, &std::get<Complex>(value)));
}

}  // namespace kerndock::expr
