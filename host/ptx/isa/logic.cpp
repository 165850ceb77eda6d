// Bitwise logic and shifts.

#include <algorithm>

#include "ptx/isa/common.hpp"
#include "ptx/isa/instructions.hpp"
#include "ptx/isa/lane_op.hpp"

namespace kerndock::ptx {
namespace {

constexpr auto bitwise_and = []<class T>(T a, T b) -> T { return a & b; };
constexpr auto bitwise_or = []<class T>(T a, T b) -> T { return a | b; };
constexpr auto bitwise_xor = []<class T>(T a, T b) -> T { return a ^ b; };
constexpr auto bitwise_not = []<class T>(T a) -> T { return ~a; };
constexpr auto is_zero = []<class T>(T a) -> T { return a == 0 ? 1 : 0; };

constexpr auto chosen = []<class T>(bool condition, T a, T b) -> T {
  const T mask = condition ? ~T{0} : 0;
  return (a & mask) | (b & ~mask);
};

constexpr auto shifted_left = []<class T>(T a, uint32_t amount) -> T {
  const T count = amount;
  return (a << (count & (bits_of<T> - 1))) & (count < bits_of<T> ? ~T{0} : 0);
};

constexpr auto shifted_right = []<class T>(T a, uint32_t amount) -> T {
  const T count = std::min(amount, bits_of<T> - 1);
  return (a >> count) & (std::is_signed_v<T> || amount < bits_of<T> ? ~T{0} : 0);
};

constexpr auto funnel_left = [](uint32_t low, uint32_t high, uint32_t amount) -> uint32_t {
  return (uint64_t{high} << 32 | low) << uint64_t{std::min(amount, 32U)} >> 32;
};

constexpr auto funnel_right = [](uint32_t low, uint32_t high, uint32_t amount) -> uint32_t {
  return (uint64_t{high} << 32 | low) >> uint64_t{std::min(amount, 32U)};
};

constexpr auto by_truth_table = [](uint32_t a, uint32_t b, uint32_t c, uint32_t table) {
  const auto pick = [](uint32_t bits, uint32_t if_set, uint32_t if_clear) {
    return (bits & if_set) | (~bits & if_clear);
  };
  const auto row = [&](uint32_t index) { return 0 - (table >> index & 1); };
  return pick(a, pick(b, pick(c, row(7), row(6)), pick(c, row(5), row(4))),
              pick(b, pick(c, row(3), row(2)), pick(c, row(1), row(0))));
};

template <class F>
LaneOp bitwise(F lambda, ValueKind kind) {
  return kind == ValueKind::predicate ? on_predicates(lambda) : vectorized_bits(lambda, kind);
}

template <Logic Operation>
void decode_logic(Decoder& d) {
  const Type type = d.take_type();
  const Operand a = d.source(1, type);
  d.assign(0, type, combine(d, Operation, a, d.source(2, type)));
}

void decode_not(Decoder& d) {
  const Type type = d.take_type();
  d.assign(0, type, invert(d, d.source(1, type)));
}

void decode_logical_not(Decoder& d) {
  const Type type = d.take_type();
  d.assign(0, type, d.apply(scalar_integer(is_zero, type), {d.extended(1, type)}));
}

void decode_shift_left(Decoder& d) {
  const Type type = d.take_type();
  const LaneOp op = vectorized_bits(hot(shifted_left), kind_of(type));
  d.assign(0, type, d.apply(op, {d.source(1, type), d.source(2, Type::u32)}));
}

void decode_shift_right(Decoder& d) {
  const Type type = d.take_type();
  const Operand a = d.extended(1, type);
  d.assign(0, type, shift_right(d, type, a, d.source(2, Type::u32)));
}

void decode_funnel_shift(Decoder& d) {
  const Type type = d.take_type();
  const LaneOp op =
      d.take_any({"l", "r"}) == 0 ? vectorized(funnel_left) : vectorized(funnel_right);
  Operand amount = d.source(3, Type::u32);
  if (d.take_any({"wrap", "clamp"}) == 0) amount = combine(d, Logic::bit_and, amount, d.u32(31));
  d.assign(0, type, d.apply(op, {d.source(1, type), d.source(2, type), amount}));
}

void decode_truth_table(Decoder& d) {
  const Type type = d.take_type();
  const Operand value = d.apply(vectorized(by_truth_table), {d.source(1, type), d.source(2, type),
                                                             d.source(3, type), d.source(4, type)});
  const auto logic = d.take_any({"and", "or"});
  if (!logic) return d.assign(0, type, value);
  const ParsedOperand& targets = d.operand(0);
  d.require(targets.form == ParsedOperand::Form::pair);
  const Operand is_set = d.apply(scalar([](uint32_t a) { return a != 0; }), {value});
  d.assign(targets.items[1], Type::pred,
           combine(d, static_cast<Logic>(*logic), is_set, d.source(5, Type::pred)));
  d.assign(targets.items[0], type, value);
}

}  // namespace

Operand invert(Decoder& d, Operand a) { return d.apply(bitwise(bitwise_not, a.kind), {a}); }

Operand combine(Decoder& d, Logic logic, Operand a, Operand b) {
  if (logic == Logic::bit_and) return d.apply(bitwise(bitwise_and, a.kind), {a, b});
  return d.apply(
      logic == Logic::bit_or ? bitwise(bitwise_or, a.kind) : bitwise(bitwise_xor, a.kind), {a, b});
}

Operand select(Decoder& d, Operand condition, Operand a, Operand b) {
  return d.apply(vectorized_bits(chosen, a.kind), {condition, a, b});
}

Operand shift_right(Decoder& d, Type type, Operand a, Operand amount) {
  return d.apply(vectorized_integer(hot(shifted_right), type), {a, amount});
}

Rules logic_rules() {
  static constexpr Rule rules[] = {
      {"and", decode_logic<Logic::bit_and>}, {"or", decode_logic<Logic::bit_or>},
      {"xor", decode_logic<Logic::bit_xor>}, {"not", decode_not},
      {"cnot", decode_logical_not},          {"shl", decode_shift_left},
      {"shr", decode_shift_right},           {"shf", decode_funnel_shift},
      {"lop3", decode_truth_table},
  };
  return rules;
}

}  // namespace kerndock::ptx
