#include "ptx/isa/floats.hpp"

#include <cfenv>

#include "ptx/isa/common.hpp"
#include "ptx/isa/instructions.hpp"
#include "ptx/isa/op.hpp"

namespace kerndock::ptx {
namespace {

constexpr auto sum = []<class T>(T a, T b) -> T { return canonical(a + b); };
constexpr auto difference = []<class T>(T a, T b) -> T { return canonical(a - b); };
constexpr auto product = []<class T>(T a, T b) -> T { return canonical(a * b); };
constexpr auto quotient = []<class T>(T a, T b) -> T { return canonical(a / b); };
constexpr auto fused = []<class T>(T a, T b, T c) -> T { return canonical(std::fma(a, b, c)); };
constexpr auto reciprocal = []<class T>(T a) -> T { return canonical(1 / a); };
constexpr auto root = []<class T>(T a) -> T { return canonical(std::sqrt(a)); };
constexpr auto inverse_root = []<class T>(T a) -> T {
  return canonical(static_cast<T>(1 / std::sqrt(double{a})));
};
constexpr auto clamped = []<class T>(T a) -> T { return a > 0 ? (a < 1 ? a : 1) : 0; };
constexpr auto with_sign_of = []<class T>(T a, T b) -> T { return std::copysign(b, a); };

// The approximate instructions are computed more exactly than a GPU does.
constexpr auto sine = [](float a) { return canonical(std::sin(a)); };
constexpr auto cosine = [](float a) { return canonical(std::cos(a)); };
constexpr auto logarithm = [](float a) { return canonical(std::log2(a)); };
constexpr auto exponential = [](float a) { return canonical(std::exp2(a)); };
constexpr auto hyperbolic_tangent = [](float a) { return canonical(std::tanh(a)); };

/// It multiplies by a reciprocal, which is zero for a huge divisor.
constexpr auto rough_quotient = [](float a, float b) {
  return canonical(std::abs(b) > 0x1p126F ? a * std::copysign(0.0F, b) : a / b);
};

/// The .ftz approximations of doubles see and give the upper word only.
constexpr auto upper_word = [](uint64_t bits) -> uint64_t {
  if (std::isnan(std::bit_cast<double>(bits))) return 0x7fffffff00000000;
  return bits & ((bits << 1 >> 53) == 0 ? 0x8000000000000000 : 0xffffffff00000000);
};

/// A number wins over NaN, and -0 is less than +0.
template <bool Largest, bool KeepsNan>
constexpr auto extreme = []<class T>(T a, T b) -> T {
  const auto tie = Largest ? to_storage(a) & to_storage(b) : to_storage(a) | to_storage(b);
  const bool a_wins = (Largest ? a > b : a < b) | std::isnan(KeepsNan ? a : b);
  return canonical(a == b ? std::bit_cast<T>(tie) : a_wins ? a : b);
};

constexpr auto is_of_class = []<class T>(T a, uint32_t test) {
  const bool tests[] = {std::isfinite(a),
                        std::isinf(a),
                        !std::isnan(a),
                        std::isnan(a),
                        std::isnormal(a) || a == 0,
                        std::fpclassify(a) == FP_SUBNORMAL};
  return tests[test];
};

template <class F>
Op fast_float(F lambda, Type type) {
  return fast_for<float, double>(lambda, type);
}

struct Rounded {
  Handler handler;
  int mode;
};

void run_rounded(Block& block, const Instruction& instruction, const Lanes& lanes) {
  const auto& rounded = instruction.get<Rounded>();
  std::fesetround(rounded.mode);
  rounded.handler(block, instruction, lanes);
  std::fesetround(FE_TONEAREST);
}

template <size_t Arity>
void decode_arithmetic(Decoder& d) {
  const Type type = d.take_type();
  const Rounding rounding = take_rounding(d);
  const bool ftz = d.take("ftz");
  const Op op = float_op(d, type);
  const bool is_rough = d.take_any({"approx", "full"}) && ftz && type == Type::f64;
  const auto input = [&](size_t index) {
    const Operand value = d.source(index, type);
    return is_rough ? d.apply(plain(upper_word), {value}) : flush(d, value, ftz);
  };
  Operand value = Arity == 1   ? apply_rounded(d, rounding, op, {input(1)})
                  : Arity == 2 ? apply_rounded(d, rounding, op, {input(1), input(2)})
                               : apply_rounded(d, rounding, op, {input(1), input(2), input(3)});
  value = is_rough ? d.apply(plain(upper_word), {value}) : flush(d, value, ftz);
  d.assign(0, type, d.take("sat") ? saturate(d, value) : value);
}

void decode_sign(Decoder& d) {
  const Type type = d.take_type();
  const Operand value = flush(d, d.source(1, type), d.take("ftz"));
  const uint64_t sign = uint64_t{1} << (size_of(type) * 8 - 1);
  d.assign(0, type,
           d.opcode() == "neg" ? combine(d, Logic::differ, value, d.constant(type, sign))
                               : combine(d, Logic::all, value, d.constant(type, ~sign)));
}

void decode_test(Decoder& d) {
  const Type type = d.take_type();
  const auto test =
      d.take_any({"finite", "infinite", "number", "notanumber", "normal", "subnormal"});
  d.require(test.has_value());
  d.assign(0, Type::pred,
           d.apply(plain_for<float, double>(is_of_class, type), {d.source(1, type), d.u32(*test)}));
}

constexpr Rule rules[] = {
    {"add", decode_arithmetic<2>, is_float},
    {"sub", decode_arithmetic<2>, is_float},
    {"mul", decode_arithmetic<2>, is_float},
    {"div", decode_arithmetic<2>, is_float},
    {"fma", decode_arithmetic<3>, is_float},
    {"mad", decode_arithmetic<3>, is_float},
    {"min", decode_arithmetic<2>, is_float},
    {"max", decode_arithmetic<2>, is_float},
    {"rcp", decode_arithmetic<1>, is_float},
    {"sqrt", decode_arithmetic<1>, is_float},
    {"rsqrt", decode_arithmetic<1>, is_float},
    {"sin", decode_arithmetic<1>, is_float},
    {"cos", decode_arithmetic<1>, is_float},
    {"lg2", decode_arithmetic<1>, is_float},
    {"ex2", decode_arithmetic<1>, is_float},
    {"tanh", decode_arithmetic<1>, is_float},
    {"copysign", decode_arithmetic<2>, is_float},
    {"testp", decode_test, is_float},
    {"neg", decode_sign, is_float},
    {"abs", decode_sign, is_float},
};

}  // namespace

Op float_op(Decoder& d, Type type) {
  const std::string_view opcode = d.opcode();
  if (opcode == "div" && d.take("approx")) return fast(rough_quotient);
  if (opcode == "min" && d.take("NaN")) return plain<float>(extreme<false, true>);
  if (opcode == "max" && d.take("NaN")) return plain<float>(extreme<true, true>);
  const std::pair<std::string_view, Op> ops[] = {
      {"add", fast_float(sum, type)},
      {"sub", fast_float(difference, type)},
      {"mul", fast_float(product, type)},
      {"div", fast_float(quotient, type)},
      {"fma", fast_float(fused, type)},
      {"mad", fast_float(fused, type)},
      {"min", fast_float(extreme<false, false>, type)},
      {"max", fast_float(extreme<true, false>, type)},
      {"rcp", fast_float(reciprocal, type)},
      {"sqrt", fast_float(root, type)},
      {"rsqrt", fast_float(inverse_root, type)},
      {"copysign", fast_float(with_sign_of, type)},
      {"sin", plain(sine)},
      {"cos", plain(cosine)},
      {"lg2", plain(logarithm)},
      {"ex2", plain(exponential)},
      {"tanh", plain(hyperbolic_tangent)},
  };
  for (const auto& [name, op] : ops) {
    if (name == opcode) return op;
  }
  return {};
}

Rounding take_rounding(Decoder& d) {
  return static_cast<Rounding>(d.take_any({"rn", "rz", "rm", "rp"}).value_or(0));
}

Operand apply_rounded(Decoder& d, Rounding rounding, const Op& op,
                      std::initializer_list<Operand> inputs) {
  const Operand result = d.apply(op, inputs);
  if (rounding == Rounding::nearest) return result;
  constexpr int modes[] = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
  d.last().details = Rounded{op.handler, modes[static_cast<size_t>(rounding)]};
  d.last().handler = run_rounded;
  return result;
}

Operand flush(Decoder& d, Operand value, bool ftz) {
  if (!ftz || value.kind != Kind::narrow) return value;
  return d.apply(fast([](float a) { return flushed(a); }), {value});
}

Operand saturate(Decoder& d, Operand value) {
  return d.apply(value.kind == Kind::wide ? plain<double>(clamped) : fast<float>(clamped), {value});
}

Rules float_rules() { return rules; }

}  // namespace kerndock::ptx
