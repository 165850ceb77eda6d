#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace kerndock::differential {

constexpr uint64_t low_bits(int count) {
  return count < 64 ? (uint64_t{1} << count) - 1 : ~uint64_t{0};
}

/// A PTX type. The numbers and functions describe one lane of a packed type.
struct Type {
  std::string_view name;
  std::string_view register_type;
  int bits;
  int exponent_bits = 0;
  int lanes = 1;

  bool is_float() const { return exponent_bits != 0; }
  int fraction_bits() const { return bits - 1 - exponent_bits; }
  uint64_t mask() const { return low_bits(bits); }
  uint64_t sign() const { return uint64_t{1} << (bits - 1); }
  uint64_t infinity() const { return low_bits(exponent_bits) << fraction_bits(); }
  uint64_t least_normal() const { return uint64_t{1} << fraction_bits(); }
  bool is_nan(uint64_t value) const { return is_float() && (value & ~sign()) > infinity(); }
  uint64_t lane(uint64_t value, int index) const { return value >> (index * bits) & mask(); }

  uint64_t encode(double number) const;
  double decode(uint64_t value) const;

  /// "0x3fc00000 (1.5)"
  std::string show(uint64_t value) const;
};

const Type& type_named(std::string_view name);

}  // namespace kerndock::differential
