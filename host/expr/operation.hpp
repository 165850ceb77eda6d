#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "expr/column.hpp"

namespace kerndock::expr {

/// The reason why an operation has no result, or null if it has one. It is worded to follow the
/// operation, as in "1 / 0 divides by zero".
using Fault = const char*;

namespace faults {
inline constexpr Fault overflow =
    "overflows a 64-bit integer; write a number with a point, as in "
    "2.0, to calculate with floats";
inline constexpr Fault zero_divisor = "divides by zero";
inline constexpr Fault undefined = "has no real value";
inline constexpr Fault fraction = "needs whole numbers";
inline constexpr Fault complex = "needs real numbers; use real(), imag() or abs()";
inline constexpr Fault negative_shift = "shifts by a negative count";
inline constexpr Fault no_integer = "gives no 64-bit integer";
}  // namespace faults

/// An operator or a function. One that takes a single operand is handed it twice.
struct Operation {
  enum class Arity { one, two, two_or_more };

  /// A loop over a batch. If it returns false, `exact` must decide on each element.
  template <class T>
  using Loop = bool (*)(const T* left, const T* right, size_t count, Column& results);

  std::string_view name;
  Arity arity;
  Value (*exact)(const Value& left, const Value& right, Fault& fault);
  Loop<int64_t> on_integers;  // null if integers count as doubles
  Loop<double> on_reals;      // null if only whole numbers will do
  bool keeps_type;            // the result is an operand, so an integer must not turn into a double
};

std::span<const Operation> prefix_operators();
std::span<const Operation> infix_operators();
std::span<const Operation> functions();

/// Room for the two operands, for when their integers are turned into doubles.
using SpareDoubles = std::array<std::vector<double>, 2>;

/// Applies an operation to `count` pairs of values. An integer result must fit int64, or uint64
/// as well if `wide`.
void apply(const Operation& operation, const Column& left, const Column& right, size_t count,
           bool wide, Column& results, SpareDoubles& spare);

}  // namespace kerndock::expr
