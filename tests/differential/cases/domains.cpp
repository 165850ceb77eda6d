#include "cases/domains.hpp"

#include <algorithm>
#include <cmath>

#include "core/error.hpp"

namespace kerndock::differential {
namespace {

struct Operand {
  const Type& type;
  uint64_t value;
  uint64_t first;  // the row's first operand
  size_t row;
  uint64_t noise;

  double within(double least, double most) const {
    return least + (most - least) * (static_cast<double>(noise >> 11) * 0x1p-53);
  }

  /// In the first 32 rows, keeps a number in the range, a NaN and an infinity. Replaces anything
  /// else with a random number in the range.
  uint64_t kept_within(double least, double most) const {
    const double number = type.decode(value);
    const bool keep = !std::isfinite(number) || (number >= least && number <= most);
    return keep && row < 32 ? value : type.encode(within(least, most));
  }
};

/// Division by zero and a quotient that overflows are undefined.
uint64_t divisor(const Operand& o) {
  const bool overflows = o.first == o.type.sign() && o.value == o.type.mask();
  return o.value == 0 || overflows ? 5 : o.value;
}

/// div.approx is specified only for divisors from 2^-126 to 2^126.
uint64_t moderate(const Operand& o) {
  const double size = std::abs(o.type.decode(o.value));
  return size >= 0x1p-126 && size <= 0x1p126 ? o.value : o.type.encode(o.within(1, 9));
}

uint64_t not_subnormal(const Operand& o) {
  return (o.value & o.type.infinity()) == 0 ? o.value & o.type.sign() : o.value;
}

uint64_t one_bit(const Operand& o) { return uint64_t{1} << o.noise % o.type.bits; }

uint64_t bit_position(const Operand& o) {
  constexpr uint64_t edges[] = {0, 0, 1, 15, 16, 17, 31, 32, 33, 63, 64, 65, 128, 255};
  return o.noise % 2 == 0 ? edges[o.noise / 2 % std::size(edges)] : o.noise / 2 % 40;
}

/// Whole warps agree on a value, or all of a warp but one lane, or none.
uint64_t clustered(const Operand& o) {
  const size_t warp = o.row / 32;
  const uint64_t choices[] = {0, 1, o.type.sign(), o.type.sign() | 1};
  const size_t common = warp / 4 % 4;
  if (warp % 4 == 0) return choices[common];
  if (warp % 4 == 1) return choices[common ^ (o.row % 32 == warp * 7 % 32 ? 1 : 0)];
  return choices[o.noise % 4];
}

/// A permutation of a block's 128 threads, in which one warp is in order and the others are not.
uint64_t permuted(const Operand& o) {
  const size_t lane = o.row % 32;
  const size_t orders[] = {lane, 31 - lane, lane * 5 % 32, lane ^ 16};
  return o.row % 128 / 32 * 32 + orders[o.row / 32 % 4];
}

/// Four 8-bit floats. In either format each is 0 or a small number with few digits.
uint64_t exact_bytes(const Operand& o) {
  constexpr uint64_t sizes[] = {0, 0x38, 0x40, 0x44};
  uint64_t bytes = o.noise & 0x80808080;
  for (int shift = 0; shift < 32; shift += 8) bytes |= sizes[o.noise >> shift & 3] << shift;
  return bytes;
}

uint64_t exact(const Operand& o) { return o.type.encode(static_cast<int>(o.noise % 9) - 4); }

struct Domain {
  std::string_view name;
  uint64_t (*restrict)(const Operand&);
};

constexpr Domain named_domains[] = {
    {"divisor", divisor},
    {"moderate", moderate},
    {"normal", not_subnormal},
    {"sparse", one_bit},
    {"dense", [](const Operand& o) { return ~one_bit(o); }},
    {"position", bit_position},
    {"clustered", clustered},
    {"permuted", permuted},
    {"random", [](const Operand& o) { return o.noise; }},
    {"shift", [](const Operand& o) { return o.noise % 7 == 0 ? o.value : bit_position(o); }},
    {"lane", [](const Operand& o) { return o.noise % 32; }},
    {"step", [](const Operand& o) -> uint64_t { return o.noise % 13 - 6; }},
    {"segment", [](const Operand& o) { return o.noise & 0x1f1f; }},
    {"number", [](const Operand& o) { return o.type.is_nan(o.value) ? 0 : o.value; }},
    {"angle", [](const Operand& o) { return o.kept_within(-6.28, 6.28); }},
    {"exponent", [](const Operand& o) { return o.kept_within(-13, 13); }},
    {"unit", [](const Operand& o) { return o.type.encode(o.within(-1, 1)); }},
    {"positive", [](const Operand& o) { return o.type.encode(o.within(0.01, 30)); }},
    // Sums and products of these are exact in every float type, and so in any order.
    {"exact", exact},
    {"exact8", exact_bytes},
    // So are these, once the 13 bits that a tf32 lacks are dropped.
    {"exact19", [](const Operand& o) { return exact(o) | o.noise >> 51; }},
    {"extreme", [](const Operand& o) { return o.type.sign() - 200000 + o.noise % 400000; }},
};

}  // namespace

void restrict_operand(Case& test, size_t column, std::string_view domain, Random& random) {
  const Domain* found = std::find_if(std::begin(named_domains), std::end(named_domains),
                                     [&](const Domain& row) { return row.name == domain; });
  if (found == std::end(named_domains)) throw input_error("unknown domain \"{}\"", domain);
  const Type& type = *test.operands[column].type;
  const size_t rows = test.rows();
  for (size_t row = 0; row < rows; ++row) {
    uint64_t& cell = test.input[column * rows + row];
    uint64_t packed = 0;
    for (int lane = 0; lane < type.lanes; ++lane) {
      const Operand operand{type, type.lane(cell, lane), test.input[row], row, random.next()};
      packed |= (found->restrict(operand) & type.mask()) << (lane * type.bits);
    }
    cell = packed;
  }
}

}  // namespace kerndock::differential
