// The part of Decoder that turns written operands into values.

#include "ptx/decode/decoder.hpp"
#include "ptx/decode/special_registers.hpp"
#include "ptx/isa/common.hpp"
#include "ptx/isa/op.hpp"
#include "ptx/link/windows.hpp"

namespace kerndock::ptx {
namespace {

using Form = Expression::Form;

constexpr auto identity = []<class T>(T a) -> T { return a; };
constexpr auto low_word = [](uint64_t a) -> uint32_t { return a; };
constexpr auto to_wide = []<class T>(T a) -> int64_t { return a; };

}  // namespace

Operand Decoder::copy(Operand value) {
  const Op op = value.kind == Kind::predicate ? on_predicates(identity)
                : value.kind == Kind::wide    ? fast<uint64_t>(identity)
                                              : fast<uint32_t>(identity);
  const Operand result = apply(op, {value});
  last().is_copy = true;
  return result;
}

Operand Decoder::extend(Operand value, Type type) {
  if (size_of(type) >= 4) return value;
  return apply(fast_for<uint8_t, int8_t, uint16_t, int16_t>(identity, type), {value});
}

Operand Decoder::resize(Operand value, Type type, Kind kind) {
  if (value.kind == kind) return value;
  if (kind == Kind::narrow) return apply(fast(low_word), {value});
  return apply(is_signed(type) ? fast<int32_t>(to_wide) : fast<uint32_t>(to_wide), {value});
}

Named Decoder::find(std::string_view name) {
  if (auto named = function_.find(name)) return *std::move(named);
  if (const auto special = special_register(*this, name)) return {Type::u32, {*special}};
  if (name.starts_with('%')) throw error(fmt::format("emu knows no register {}", name));
  throw error(fmt::format("{} is not declared", name));
}

Operand Decoder::fit(Operand value, Type type) {
  if (value.kind == kind_of(type)) return value;
  if (value.kind != Kind::wide || type == Type::pred) {
    throw error("a source register does not suit the instruction's type");
  }
  return resize(value, type, Kind::narrow);
}

Operand Decoder::named_source(const Expression& expression, Type type) {
  const Named named = find(expression.name);
  if (named.registers.size() > 1) throw error("a vector stands where one value is needed");
  uint64_t offset = expression.offset;
  Operand value = named.address.base;
  if (named.registers.empty()) {
    offset += named.address.offset;
    if (value.bank == Bank::constant) return constant(type, offset);
    value = resize(value, Type::u32, kind_of(type));
  } else {
    value = fit(named.registers[0], type);
  }
  return offset == 0 ? value : add(*this, value, constant(type, offset));
}

Operand Decoder::source(const Expression& expression, Type type) {
  if (expression.form == Form::vector && expression.items.size() == 1) {
    return source(expression.items[0], type);
  }
  if (expression.form != Form::name && expression.form != Form::number) {
    throw error("expected a register or a number");
  }
  const Operand value = expression.form == Form::name ? named_source(expression, type)
                                                      : constant(type, expression.number.as(type));
  return expression.negated ? invert(*this, value) : value;
}

std::vector<Operand> Decoder::sources(const Expression& expression, Type type, size_t count) {
  if (count == 1) return {source(expression, type)};
  std::vector<Operand> values;
  if (expression.form == Form::name) {
    for (const Operand part : find(expression.name).registers) values.push_back(fit(part, type));
  }
  for (const Expression& item : expression.items) values.push_back(source(item, type));
  if (values.size() != count) throw error(fmt::format("expected a vector of {} values", count));
  return values;
}

Address Decoder::address(size_t index, Space space) {
  const Expression& expression = operand(index);
  if (expression.form != Form::address) throw error("expected an address in brackets");
  // A function's parameters lie in its frame.
  if (space == Space::param && !function_.function.is_kernel) space = Space::local;
  const auto offset = static_cast<uint64_t>(expression.offset);
  if (expression.name.empty()) return {space, constant(Type::u64, 0), offset};
  const Named named = find(expression.name);
  if (named.registers.empty()) {
    return {named.address.space, named.address.base, named.address.offset + offset};
  }
  const Operand base = named.registers[0];
  if (base.kind == Kind::predicate) throw error("a predicate is no address");
  return {space, window_of(space) == 0 ? resize(base, Type::u32, Kind::wide) : base, offset};
}

void Decoder::assign(const Expression& expression, Type type, Operand value) {
  assign_all(expression, type, {&value, 1});
}

void Decoder::assign_all(const Expression& expression, Type type, std::span<const Operand> values) {
  if (expression.form == Form::vector && expression.items.size() == values.size()) {
    for (size_t i = 0; i < values.size(); ++i) assign(expression.items[i], type, values[i]);
    return;
  }
  if (expression.name == "_") return;
  const auto named = expression.form == Form::name ? function_.find(expression.name) : std::nullopt;
  if (!named || named->registers.size() != values.size()) {
    throw error(values.size() == 1
                    ? "the destination is not a declared register"
                    : fmt::format("expected a vector of {} registers", values.size()));
  }
  for (size_t i = 0; i < values.size(); ++i) assign(named->registers[i], type, values[i]);
}

}  // namespace kerndock::ptx
