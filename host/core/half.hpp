#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

namespace kerndock {

/// A 16-bit IEEE-style float, for storage only: arithmetic goes through float or double.
template <int ExponentBits>
struct SmallFloat {
  static constexpr int fraction_bits = 15 - ExponentBits;
  static constexpr int bias = (1 << (ExponentBits - 1)) - 1;
  static constexpr uint16_t infinity = ((1 << ExponentBits) - 1) << fraction_bits;

  uint16_t bits = 0;

  /// Rounds to nearest, ties to even, in one step: a detour through float would round twice.
  static constexpr SmallFloat from(double value) {
    const auto wide = std::bit_cast<uint64_t>(value);
    const auto sign = static_cast<uint16_t>(wide >> 48 & 0x8000);
    if (value != value) return {static_cast<uint16_t>(sign | infinity | 1 << (fraction_bits - 1))};
    const int exponent = static_cast<int>(wide >> 52 & 0x7ff) - 1023 + bias;
    const int dropped = 52 - fraction_bits + std::max(1 - exponent, 0);
    if (dropped > 53) return {sign};
    const uint64_t significand = (wide & ((uint64_t{1} << 52) - 1)) | uint64_t{1} << 52;
    const uint64_t nudge = (uint64_t{1} << (dropped - 1)) - 1 + (significand >> dropped & 1);
    // The significand's leading one, and any carry from rounding, add to the exponent.
    const uint64_t magnitude = (static_cast<uint64_t>(std::max(exponent - 1, 0)) << fraction_bits) +
                               ((significand + nudge) >> dropped);
    return {static_cast<uint16_t>(sign | std::min<uint64_t>(magnitude, infinity))};
  }

  constexpr explicit operator float() const {
    const uint32_t sign = uint32_t{bits & 0x8000U} << 16;
    const uint32_t shifted = uint32_t{bits & 0x7fffU} << (23 - fraction_bits);
    if ((bits & infinity) == infinity) return std::bit_cast<float>(sign | shifted | 0x7f800000U);
    constexpr auto rebias = std::bit_cast<float>(uint32_t{254 - bias} << 23);
    return std::bit_cast<float>(sign | shifted) * rebias;
  }
};

using Float16 = SmallFloat<5>;
using BFloat16 = SmallFloat<8>;

}  // namespace kerndock
