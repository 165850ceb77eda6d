#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <variant>

#include "core/dtype.hpp"

namespace kerndock {

/// An exact integer or a double. An integer is a uint64_t only if an int64_t cannot hold it, so
/// that equal integers compare equal.
using Number = std::variant<int64_t, uint64_t, double>;

/// Makes a Number that keeps to that rule.
Number unsigned_number(uint64_t value);
double to_double(const Number& number);
std::string to_string(const Number& number);

/// Returns the integer that `number` equals. A fraction, or a value outside int64, is an error.
int64_t to_integer(const Number& number);

/// Writes one element, by the rules of convert().
void store_element(const Number& number, DType dtype, void* element);

/// Reads one element. A complex element must have no imaginary part.
Number load_element(DType dtype, const void* element);

/// Returns the value that `number` has once it is stored as a `dtype`, which must not be complex.
Number rounded(const Number& number, DType dtype);

/// Writes an element with the fewest digits that tell it from its neighbours.
std::string format_element(DType dtype, const void* element);

}  // namespace kerndock
