#pragma once

// Steps that several instructions are made of. Each gives a new temporary.

#include "ptx/decode/decoder.hpp"

namespace kerndock::ptx {

enum class Logic { all, any, differ };

// On integers of either width; the two bitwise ones take predicates too.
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

/// An `add`, `sub` or `mad` that sets the carry, once its .cc is taken.
void decode_with_carry(Decoder& d);

}  // namespace kerndock::ptx
