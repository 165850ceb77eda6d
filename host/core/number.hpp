#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <variant>

#include "core/dtype.hpp"

namespace kerndock {

/// An exact integer or a double. uint64_t holds only what int64_t cannot.
using Number = std::variant<int64_t, uint64_t, double>;

Number unsigned_number(uint64_t value);
double to_double(const Number& number);
std::string to_string(const Number& number);

/// The integer that `number` equals; a fraction, or a value outside int64, is an error.
int64_t to_integer(const Number& number);

/// Writes one element, by the rules of convert().
void store(const Number& number, DType dtype, void* element);

/// Reads one element. A complex element must have no imaginary part.
Number load(DType dtype, const void* element);

/// `number` as an element of a real `dtype` holds it.
Number rounded(const Number& number, DType dtype);

/// An element as users write it, with the fewest digits that tell it from its neighbours.
std::string format_element(DType dtype, const void* element);

}  // namespace kerndock
