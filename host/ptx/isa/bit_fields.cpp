#include <algorithm>

#include "ptx/isa/common.hpp"
#include "ptx/isa/instructions.hpp"
#include "ptx/isa/lane_op.hpp"

namespace kerndock::ptx {
namespace {

constexpr uint32_t not_found = UINT32_MAX;

uint64_t low_bits(uint64_t count) { return count >= 64 ? UINT64_MAX : (uint64_t{1} << count) - 1; }

constexpr auto ones = []<class T>(T a) -> uint32_t {
  constexpr T every_byte = ~T{0} / 255;
  a -= a >> 1 & every_byte * 0x55;
  a = (a & every_byte * 0x33) + (a >> 2 & every_byte * 0x33);
  return ((a + (a >> 4)) & every_byte * 0x0f) * every_byte >> (bits_of<T> - 8);
};

constexpr auto leading_zeros = []<class T>(T a) -> uint32_t { return std::countl_zero(a); };

constexpr auto reversed = []<class T>(T a) -> T {
  T mask = ~T{0};
  for (uint32_t width = bits_of<T> / 2; width > 0; width /= 2) {
    mask ^= mask << width;
    a = (a >> width & mask) | (a << width & ~mask);
  }
  return a;
};

constexpr auto highest_bit = []<class T>(T a, bool as_shift) -> uint32_t {
  std::make_unsigned_t<T> bits = a;
  if constexpr (std::is_signed_v<T>) bits = a < 0 ? ~a : a;
  if (bits == 0) return not_found;
  return as_shift ? std::countl_zero(bits) : std::bit_width(bits) - 1;
};

constexpr auto nth_set_bit = [](uint32_t mask, uint32_t base, int32_t offset) -> uint32_t {
  if (offset == 0) return base < 32 && (mask >> base & 1) != 0 ? base : not_found;
  const int step = offset > 0 ? 1 : -1;
  for (uint32_t position = base; position < 32; position += step) {
    if ((mask >> position & 1) == 0) continue;
    offset -= step;
    if (offset == 0) return position;
  }
  return not_found;
};

constexpr auto extracted = []<class T>(T a, uint32_t start, uint32_t length) -> T {
  start &= 0xff;
  length &= 0xff;
  if (length == 0 || (!std::is_signed_v<T> && start >= bits_of<T>)) return 0;
  const T shifted = a >> std::min(start, bits_of<T> - 1);
  const uint32_t unused = bits_of<T> - std::min(length, bits_of<T>);
  return static_cast<T>(shifted << unused) >> unused;
};

constexpr auto inserted = []<class T>(T field, T into, uint32_t start, uint32_t length) -> T {
  start &= 0xff;
  if (start >= bits_of<T>) return into;
  const T mask = low_bits(length & 0xff) << start;
  return (into & ~mask) | (field << start & mask);
};

constexpr auto extended_from = []<class T>(T a, uint32_t length) -> T {
  const uint32_t unused = 32 - std::min(length, 32U);
  return length == 0 ? 0 : static_cast<T>(a << unused) >> unused;
};

constexpr auto bit_mask = [](uint32_t start, uint32_t length) -> uint32_t {
  return start >= 32 ? 0 : low_bits(length) << start;
};

constexpr auto permuted = [](uint32_t a, uint32_t b, uint32_t selectors) {
  const auto byte = [&](uint32_t place) {
    const uint32_t selector = selectors >> (place / 2);
    const uint32_t value = ((selector & 4) != 0 ? b : a) >> ((selector & 3) * 8) & 0xff;
    return ((selector & 8) != 0 ? (value >> 7) * 0xff : value) << place;
  };
  return byte(0) | byte(8) | byte(16) | byte(24);
};

/// Each named mode of `prmt` is four sets of selectors, which two bits choose between.
constexpr auto mode_selectors = [](uint64_t mode, uint32_t choice) -> uint32_t {
  return mode >> ((choice & 3) * 16);
};

constexpr uint64_t permute_modes[] = {0x6543'5432'4321'3210, 0x0123'7012'6701'5670,
                                      0x3333'2222'1111'0000, 0x3333'3222'3211'3210,
                                      0x3210'2210'1110'0000, 0x3232'1010'3232'1010};

/// The operand of a .wrap or .clamp instruction; the lambdas above clamp.
Operand wrapped(Decoder& d, size_t index, bool wraps) {
  const Operand value = d.source(index, Type::u32);
  return wraps ? combine(d, Logic::bit_and, value, d.u32(31)) : value;
}

void decode_count(Decoder& d) {
  const Type type = d.take_type();
  const LaneOp op = d.opcode() == "popc" ? vectorized_for<uint32_t, uint64_t>(ones, type)
                                         : scalar_for<uint32_t, uint64_t>(leading_zeros, type);
  d.assign(0, Type::u32, d.apply(op, {d.source(1, type)}));
}

void decode_reverse(Decoder& d) {
  const Type type = d.take_type();
  d.assign(0, type, d.apply(scalar_for<uint32_t, uint64_t>(reversed, type), {d.source(1, type)}));
}

void decode_find(Decoder& d) {
  const Type type = d.take_type();
  const Operand as_shift = d.constant(Type::pred, d.take("shiftamt") ? all_lanes : 0);
  d.assign(0, Type::u32, d.apply(scalar_integer(highest_bit, type), {d.source(1, type), as_shift}));
}

void decode_find_nth(Decoder& d) {
  const Type type = d.take_type();
  d.assign(0, type,
           d.apply(scalar(nth_set_bit), {d.source(1, type), d.source(2, type), d.source(3, type)}));
}

void decode_extract(Decoder& d) {
  const Type type = d.take_type();
  d.assign(0, type,
           d.apply(scalar_integer(extracted, type),
                   {d.source(1, type), d.source(2, Type::u32), d.source(3, Type::u32)}));
}

void decode_insert(Decoder& d) {
  const Type type = d.take_type();
  d.assign(0, type,
           d.apply(scalar_for<uint32_t, uint64_t>(inserted, type),
                   {d.source(1, type), d.source(2, type), d.source(3, Type::u32),
                    d.source(4, Type::u32)}));
}

void decode_extend(Decoder& d) {
  const Type type = d.take_type();
  const Operand length = wrapped(d, 2, d.take_any({"wrap", "clamp"}) == 0);
  d.assign(
      0, type,
      d.apply(scalar_for<uint32_t, int32_t>(extended_from, type), {d.source(1, type), length}));
}

void decode_mask(Decoder& d) {
  const Type type = d.take_type();
  const bool wraps = d.take_any({"wrap", "clamp"}) == 0;
  d.assign(0, type, d.apply(scalar(bit_mask), {wrapped(d, 1, wraps), wrapped(d, 2, wraps)}));
}

void decode_permute(Decoder& d) {
  const Type type = d.take_type();
  Operand selectors = d.source(3, type);
  if (const auto mode = d.take_any({"f4e", "b4e", "rc8", "ecl", "ecr", "rc16"})) {
    selectors =
        d.apply(scalar(mode_selectors), {d.constant(Type::u64, permute_modes[*mode]), selectors});
  }
  d.assign(0, type,
           d.apply(vectorized(permuted), {d.source(1, type), d.source(2, type), selectors}));
}

}  // namespace

Rules bit_field_rules() {
  static constexpr Rule rules[] = {
      {"popc", decode_count},   {"clz", decode_count},    {"brev", decode_reverse},
      {"bfind", decode_find},   {"fns", decode_find_nth}, {"bfe", decode_extract},
      {"bfi", decode_insert},   {"szext", decode_extend}, {"bmsk", decode_mask},
      {"prmt", decode_permute},
  };
  return rules;
}

}  // namespace kerndock::ptx
