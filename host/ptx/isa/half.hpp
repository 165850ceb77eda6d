#pragma once

// Conversions of 16-bit floats, written without branches so that they vectorize.

#include <algorithm>
#include <bit>
#include <cstdint>

#include "ptx/syntax/type.hpp"

namespace kerndock::ptx {

inline constexpr uint32_t half_nan = 0x7fff;

/// IEEE's 16-bit float.
struct Half {
  static constexpr uint32_t infinity = 0x7c00;

  /// Reads the low 16 bits.
  static float widen(uint32_t bits) {
    const uint32_t magnitude = bits & 0x7fff;
    const auto small =
        std::bit_cast<uint32_t>(static_cast<float>(static_cast<int>(magnitude)) * 0x1p-24F);
    const uint32_t large = (magnitude << 13) + (magnitude >= infinity ? 224U << 23 : 112U << 23);
    const uint32_t value = (magnitude < 0x400 ? small : large) | (bits & 0x8000) << 16;
    return std::bit_cast<float>(magnitude > infinity ? 0x7fffffffU : value);
  }

  /// Rounds to nearest, ties to even.
  static uint32_t narrow(float value) {
    const auto bits = std::bit_cast<uint32_t>(value);
    const uint32_t magnitude = bits & 0x7fffffff;
    // Adding a half leaves the last bit worth 2^-24, as in a subnormal half.
    const uint32_t small =
        std::bit_cast<uint32_t>(std::bit_cast<float>(magnitude) + 0.5F) - 0x3f000000;
    const uint32_t large = (magnitude - (112U << 23) + 0xfff + (magnitude >> 13 & 1)) >> 13;
    const uint32_t rounded = magnitude < 113U << 23 ? small : std::min(large, uint32_t{infinity});
    return magnitude > 0x7f800000 ? half_nan : rounded | (bits >> 16 & 0x8000);
  }
};

/// The bfloat16 format, which is the upper half of a float.
struct BHalf {
  static constexpr uint32_t infinity = 0x7f80;

  static float widen(uint32_t bits) { return std::bit_cast<float>(bits << 16); }

  static uint32_t narrow(float value) {
    const auto bits = std::bit_cast<uint32_t>(value);
    return (bits & 0x7fffffff) > 0x7f800000 ? half_nan : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
  }
};

/// Returns `value + error` as a float whose last bit is set if it is inexact. Rounding that to
/// fewer bits gives what rounding the exact sum would.
inline float rounded_to_odd(double value, double error = 0) {
  const auto nearest = static_cast<float>(value);
  const double missing = (value - nearest) + error;
  const auto bits = std::bit_cast<uint32_t>(nearest);
  const bool moves = ((missing < 0) | (missing > 0)) & ((bits & 1) == 0);
  const uint32_t step = (missing < 0) == (bits >> 31 != 0) ? 1 : UINT32_MAX;
  return std::bit_cast<float>(bits + (moves ? step : 0));
}

/// Returns the exact `a * b + c` of 16-bit floats, rounded to odd.
inline float fused_to_odd(float a, float b, float c) {
  const double product = double{a} * b;
  const double sum = product + c;
  const double of_c = sum - product;
  return rounded_to_odd(sum, (product - (sum - of_c)) + (c - of_c));
}

}  // namespace kerndock::ptx
