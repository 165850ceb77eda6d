#pragma once

// The building blocks that several instructions share. Each emits instructions, and most return the
// new temporary that holds the result.

#include "ptx/decode/decoder.hpp"

namespace kerndock::ptx {

enum class Logic { bit_and, bit_or, bit_xor };

// These work on integers of either width. `invert` and `combine` take predicates too.
Operand add(Decoder& d, Operand a, Operand b);
Operand invert(Decoder& d, Operand a);
Operand combine(Decoder& d, Logic logic, Operand a, Operand b);
Operand select(Decoder& d, Operand condition, Operand a, Operand b);

/// These take values from `Decoder::extended`, and give the result the sign of `type`.
Operand shift_right(Decoder& d, Type type, Operand a, Operand amount);
Operand multiply_high(Decoder& d, Type type, Operand a, Operand b);
Operand multiply_low(Decoder& d, Operand a, Operand b);

/// Joins two values of `bits` each, the first at the low end.
Operand pack(Decoder& d, uint32_t bits, Operand low, Operand high);

/// Emits a wait for the lanes in `members`.
void sync_warp(Decoder& d, Operand members);

}  // namespace kerndock::ptx
