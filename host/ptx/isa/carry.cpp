// Arithmetic on numbers of several words. The carry flag is one more register of the function.

#include "ptx/isa/common.hpp"
#include "ptx/isa/instructions.hpp"
#include "ptx/isa/op.hpp"

namespace kerndock::ptx {
namespace {

constexpr auto sum = []<class T>(T a, T b, uint32_t carry) -> T { return a + b + (carry & 1); };

constexpr auto carry_out = []<class T>(T a, T b, uint32_t carry) -> uint32_t {
  const T partial = a + b;
  return partial < a || partial + (carry & 1) < partial ? 1 : 0;
};

/// A GPU subtracts by adding the complement, so after a subtraction the flag means "no borrow".
void decode(Decoder& d, bool takes_carry, bool sets_carry) {
  const Type type = d.take_type();
  d.require(is_integer(type) && size_of(type) >= 4);
  const bool subtracts = d.opcode().starts_with("sub");
  Operand a = d.source(1, type);
  Operand b = d.source(2, type);
  if (d.opcode().starts_with("mad")) {
    a = d.take_any({"lo", "hi"}) == 1 ? multiply_high(d, type, a, b) : multiply_low(d, a, b);
    b = d.source(3, type);
  }
  if (subtracts) b = invert(d, b);
  const Operand carry = takes_carry ? d.function().carry() : d.u32(subtracts ? 1 : 0);
  const Operand result = d.apply(fast_bits(sum, a.kind), {a, b, carry});
  if (sets_carry) {
    d.assign(d.function().carry(), Type::u32, d.apply(fast_bits(carry_out, a.kind), {a, b, carry}));
  }
  d.assign(0, type, result);
}

void decode_taking_carry(Decoder& d) { decode(d, true, d.take("cc")); }

constexpr Rule rules[] = {
    {"addc", decode_taking_carry}, {"subc", decode_taking_carry}, {"madc", decode_taking_carry}};

}  // namespace

void decode_with_carry(Decoder& d) { decode(d, false, true); }

Rules carry_rules() { return rules; }

}  // namespace kerndock::ptx
