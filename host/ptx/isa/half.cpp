// Arithmetic on 16-bit floats goes through float, which has bits enough to round only once.

#include "ptx/isa/half.hpp"

#include "ptx/isa/common.hpp"
#include "ptx/isa/floats.hpp"
#include "ptx/isa/instructions.hpp"
#include "ptx/isa/lane_op.hpp"

namespace kerndock::ptx {
namespace {

constexpr auto widened = []<class Format>(uint32_t bits) -> float { return Format::widen(bits); };
constexpr auto narrowed = []<class Format>(float value) -> uint32_t {
  return Format::narrow(value);
};

constexpr auto narrowed_toward = []<class Format>(float value, uint32_t mode) -> uint32_t {
  const uint32_t nearest = Format::narrow(value);
  const float got = std::abs(Format::widen(nearest));
  const Rounding away = value < 0 ? Rounding::down : Rounding::up;
  if (static_cast<Rounding>(mode) == away) return got < std::abs(value) ? nearest + 1 : nearest;
  return got > std::abs(value) ? nearest - 1 : nearest;
};

constexpr auto flushed_half = []<class Format>(uint32_t bits) -> uint32_t {
  return (bits & Format::infinity) == 0 ? bits & 0x8000 : bits;
};

constexpr auto half_fma = [](float a, float b, float c) { return fused_to_odd(a, b, c); };

Operand flush_half(Decoder& d, Type type, Operand value) {
  return d.apply(is_bfloat(type) ? scalar<BHalf>(flushed_half) : vectorized<Half>(flushed_half),
                 {value});
}

Operand apply_to_all(Decoder& d, const LaneOp& op, std::span<const Operand> in) {
  if (in.size() == 1) return d.apply(op, {in[0]});
  return in.size() == 2 ? d.apply(op, {in[0], in[1]}) : d.apply(op, {in[0], in[1], in[2]});
}

LaneOp half_op(Decoder& d) {
  if (d.opcode() == "fma") return vectorized(half_fma);
  if (d.opcode() == "neg") return vectorized([](float a) { return -a; });
  if (d.opcode() == "abs") return vectorized([](float a) { return std::abs(a); });
  return float_op(d, Type::f32);
}

/// Widening makes every NaN positive. This gives one its sign back.
constexpr auto with_sign_of_half = [](uint32_t wide, uint32_t halves, uint32_t index) {
  return wide | (halves >> 16 * index & 0x8000) << 16;
};

template <size_t Arity>
void decode_half_arithmetic(Decoder& d) {
  const Type type = d.take_type();
  d.take_any({"rn", "approx"});
  const bool ftz = d.take("ftz");
  const auto limit = d.take_any({"sat", "relu"});
  const bool needs_signs = d.has("xorsign");
  const LaneOp op = half_op(d);
  const auto element = [&](uint32_t index) {
    std::array<Operand, Arity> inputs;
    for (size_t i = 0; i < Arity; ++i) {
      inputs[i] = half_element(d, type, d.source(1 + i, type), index, ftz);
      if (!needs_signs) continue;
      inputs[i] =
          d.apply(scalar(with_sign_of_half), {inputs[i], d.source(1 + i, type), d.u32(index)});
    }
    Operand value = apply_to_all(d, op, inputs);
    value = narrow_to_half(d, type, limit == 0 ? saturate(d, value) : value);
    if (ftz) value = flush_half(d, type, value);
    return limit == 1 ? rectify_half(d, value) : value;
  };
  const Operand low = element(0);
  d.assign(0, type, is_pair(type) ? pack(d, 16, low, element(1)) : low);
}

}  // namespace

Operand widen_half(Decoder& d, Type type, Operand value) {
  return d.apply(is_bfloat(type) ? vectorized<BHalf>(widened) : vectorized<Half>(widened), {value});
}

Operand narrow_to_half(Decoder& d, Type type, Operand value, Rounding rounding) {
  if (rounding == Rounding::nearest) {
    return d.apply(is_bfloat(type) ? vectorized<BHalf>(narrowed) : vectorized<Half>(narrowed),
                   {value});
  }
  return d.apply(is_bfloat(type) ? scalar<BHalf>(narrowed_toward) : scalar<Half>(narrowed_toward),
                 {value, d.u32(static_cast<uint32_t>(rounding))});
}

Operand half_element(Decoder& d, Type type, Operand value, uint32_t index, bool ftz) {
  if (index == 1) value = shift_right(d, Type::u32, value, d.u32(16));
  return widen_half(d, type, ftz ? flush_half(d, type, value) : value);
}

Operand round_to_odd(Decoder& d, Operand value) {
  return d.apply(scalar([](double a) { return rounded_to_odd(a); }), {value});
}

Operand rectify_half(Decoder& d, Operand value) {
  return d.apply(vectorized([](uint32_t bits) { return (bits & 0x8000) != 0 ? 0 : bits; }),
                 {value});
}

Rules half_rules() {
  static constexpr Rule rules[] = {
      {"add", decode_half_arithmetic<2>, is_half}, {"sub", decode_half_arithmetic<2>, is_half},
      {"mul", decode_half_arithmetic<2>, is_half}, {"fma", decode_half_arithmetic<3>, is_half},
      {"min", decode_half_arithmetic<2>, is_half}, {"max", decode_half_arithmetic<2>, is_half},
      {"neg", decode_half_arithmetic<1>, is_half}, {"abs", decode_half_arithmetic<1>, is_half},
      {"ex2", decode_half_arithmetic<1>, is_half}, {"tanh", decode_half_arithmetic<1>, is_half},
  };
  return rules;
}

}  // namespace kerndock::ptx
