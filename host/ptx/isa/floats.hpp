#pragma once

// What the floating-point instructions share.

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

/// Applies an LaneOp while the processor rounds the given way.
Operand apply_rounded(Decoder& d, Rounding rounding, const LaneOp& op,
                      std::initializer_list<Operand> inputs);

/// With `ftz`, turns a subnormal float into zero; a double stays as it is.
Operand flush(Decoder& d, Operand value, bool ftz);

/// Clamps a float or a double to [0, 1], with 0 for NaN.
Operand saturate(Decoder& d, Operand value);

/// The LaneOp of `add`, `sub`, `mul`, `min`, `max` or a one-argument function, by its opcode.
LaneOp float_op(Decoder& d, Type type);

/// The float that the low 16 bits stand for, and the reverse. `type` may be a pair's.
Operand widen_half(Decoder& d, Type type, Operand value);
Operand narrow_to_half(Decoder& d, Type type, Operand value, Rounding rounding = Rounding::nearest);

/// Element 0 or 1 of a half or a pair of halves, as a float.
Operand half_element(Decoder& d, Type type, Operand value, uint32_t index, bool ftz);

/// Rounds a double to a float so that rounding on to 16 bits is as if done in one step.
Operand round_to_odd(Decoder& d, Operand value);

/// Turns a negative half into zero.
Operand rectify_half(Decoder& d, Operand value);

}  // namespace kerndock::ptx
