#pragma once

#include <complex>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>

#include "core/number.hpp"
#include "core/wide.hpp"

namespace kerndock::expr {

/// An integer that holds both int64 and uint64, with room to see a result leave their range.
using Integer = Int128;
using Complex = std::complex<double>;
/// The value of an expression.
using Value = std::variant<Integer, double, Complex>;

inline bool fits_int64(Integer value) { return value >= INT64_MIN && value <= INT64_MAX; }

/// Whether the integer is in the range where a double holds them all.
constexpr bool fits_double(auto value) {
  constexpr int64_t limit = int64_t{1} << 53;
  return value >= -limit && value <= limit;
}

Value value_of(const Number& number);

/// A value with an imaginary part is an error.
Number number_of(const Value& value);

/// Returns the real part.
inline double real_of(const Value& value) {
  if (const auto* real = std::get_if<double>(&value)) return *real;
  if (const auto* integer = std::get_if<Integer>(&value)) return static_cast<double>(*integer);
  return std::get<Complex>(value).real();
}

Complex complex_of(const Value& value);

/// Returns the integer that a value equals, if any, so that 1e6 serves wherever 1000000 does.
std::optional<Integer> whole_of(const Value& value);

std::string describe(const Value& value);

}  // namespace kerndock::expr
