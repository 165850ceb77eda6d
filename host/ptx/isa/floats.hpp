#pragma once

// The building blocks of the floating-point instructions.

#include <bit>
#include <cmath>
#include <limits>

#include "ptx/decode/decoder.hpp"

namespace kerndock::ptx {

enum class Rounding : uint32_t { nearest, zero, down, up };

/// A GPU's single-precision arithmetic has one NaN; its double precision keeps payloads.
inline float canonical(float value) {
  return value != value ? std::bit_cast<float>(0x7fffffffU) : value;
}
inline double canonical(double value) { return value; }

inline float flushed(float value) {
  const auto bits = std::bit_cast<uint32_t>(value);
  return std::bit_cast<float>((bits & 0x7f800000U) == 0 ? bits & 0x80000000U : bits);
}

Rounding take_rounding(Decoder& d);

/// Applies an op with the processor's rounding mode set to `rounding`.
Operand apply_rounded(Decoder& d, Rounding rounding, const LaneOp& op,
                      std::initializer_list<Operand> inputs);

/// With `ftz`, turns a subnormal float into zero; a double stays as it is.
Operand flush(Decoder& d, Operand value, bool ftz);

/// Clamps a float or a double to [0, 1], with 0 for NaN.
Operand saturate(Decoder& d, Operand value);

/// Returns the op for the statement's opcode, such as `add`, `min` or `sqrt`.
LaneOp float_op(Decoder& d, Type type);

/// These convert between the low 16 bits of a value and a float. `type` may be a pair of halves.
Operand widen_half(Decoder& d, Type type, Operand value);
Operand narrow_to_half(Decoder& d, Type type, Operand value, Rounding rounding = Rounding::nearest);

/// Returns element 0 or 1 of a half or a pair of halves, as a float.
Operand half_element(Decoder& d, Type type, Operand value, uint32_t index, bool ftz);

/// Rounds a double to a float in such a way that rounding on to 16 bits gives the same result as
/// rounding in one step.
Operand round_to_odd(Decoder& d, Operand value);

/// Turns a negative half into zero.
Operand rectify_half(Decoder& d, Operand value);

}  // namespace kerndock::ptx
