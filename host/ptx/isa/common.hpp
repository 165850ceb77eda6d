#pragma once

// Steps that several instructions are made of. Each gives a new temporary.

#include "ptx/decode/decoder.hpp"

namespace kerndock::ptx {

enum class Logic { bit_and, bit_or, bit_xor };

// These work on integers of either width. `invert` and `combine` take predicates too.
Operand add(Decoder& d, Operand a, Operand b);
Operand invert(Decoder& d, Operand a);
Operand combine(Decoder& d, Logic logic, Operand a, Operand b);
Operand select(Decoder& d, Operand condition, Operand a, Operand b);

/// These take extended values, and give the type's sign to the result.
Operand shift_right(Decoder& d, Type type, Operand a, Operand amount);
Operand multiply_high(Decoder& d, Type type, Operand a, Operand b);
Operand multiply_low(Decoder& d, Operand a, Operand b);

/// Joins two values of `bits` each, the first at the low end.
Operand pack(Decoder& d, uint32_t bits, Operand low, Operand high);

/// Waits for the lanes in `members`.
void sync_warp(Decoder& d, Operand members);

/// A function that the driver gives to kernels. Its handler has the arguments as inputs, and one
/// output.
struct Builtin {
  std::string_view name;
  size_t arity;
  Handler handler;
};

/// Refuses a name that is none.
const Builtin& find_builtin(Decoder& d, std::string_view name);

}  // namespace kerndock::ptx
