#include "ptx/decode/decoder.hpp"

#include <algorithm>

namespace kerndock::ptx {
namespace {

bool mentions(const Expression& expression, std::string_view name) {
  return expression.name == name ||
         std::ranges::count(expression.items, name, &Expression::name) != 0;
}

}  // namespace

Decoder::Decoder(FunctionBuilder& builder, const Statement& statement, uint32_t location)
    : function_(builder),
      statement_(statement),
      location_(location),
      modifiers_(statement.modifiers),
      first_instruction_(builder.code.instructions.size()) {
  if (!statement.guard) return;
  const std::string_view name = statement.guard->name;
  const Operand predicate = source(Expression{.name = name}, Type::pred);
  const bool is_overwritten = operand_count() > 0 && mentions(statement.operands[0], name);
  guard_ = is_overwritten ? copy(predicate) : predicate;
}

bool Decoder::take(std::string_view modifier) { return take_any({modifier}).has_value(); }

std::optional<size_t> Decoder::take_any(std::initializer_list<std::string_view> choices) {
  const auto found = std::ranges::find_first_of(modifiers_, choices);
  if (found == modifiers_.end()) return std::nullopt;
  const size_t position = std::ranges::find(choices, *found) - choices.begin();
  modifiers_.erase(found);
  return position;
}

std::optional<std::string_view> Decoder::take_prefixed(std::string_view prefix) {
  const auto found = std::ranges::find_if(
      modifiers_, [&](std::string_view modifier) { return modifier.starts_with(prefix); });
  if (found == modifiers_.end()) return std::nullopt;
  const std::string_view modifier = *found;
  modifiers_.erase(found);
  return modifier;
}

std::optional<Type> Decoder::peek_type() const {
  for (const std::string_view modifier : modifiers_) {
    if (const auto type = find_type(modifier)) return type;
  }
  return std::nullopt;
}

Type Decoder::take_type() {
  const auto type = peek_type();
  require(type.has_value());
  take(name_of(*type));
  return *type;
}

Space Decoder::take_space() {
  for (const std::string_view modifier : modifiers_) {
    const auto space = find_space(modifier);
    if (!space || space == Space::reg) continue;
    take(modifier);
    return *space;
  }
  return Space::generic;
}

const Expression& Decoder::operand(size_t index) {
  if (index >= operand_count()) throw error("an operand is missing");
  operands_taken_ = std::max(operands_taken_, index + 1);
  return statement_.operands[index];
}

Operand Decoder::temporary(Type type) {
  const Operand value = function_.new_register(kind_of(type));
  temporaries_.push_back(value.slot);
  return value;
}

std::vector<Operand> Decoder::temporaries(Type type, size_t count) {
  std::vector<Operand> values(count);
  for (Operand& value : values) value = temporary(type);
  return values;
}

void Decoder::guard(Instruction& instruction) const {
  if (!guard_) return;
  instruction.is_guarded = true;
  instruction.guard = *guard_;
  instruction.guard_negated = statement_.guard->negated;
}

Instruction& Decoder::emit(Handler handler, std::span<const Operand> outputs,
                           std::span<const Operand> inputs) {
  Instruction& instruction = function_.code.instructions.emplace_back();
  instruction.handler = handler;
  instruction.location = location_;
  instruction.output_count = outputs.size();
  instruction.operands.reserve(outputs.size() + inputs.size());
  for (const auto part : {outputs, inputs}) {
    for (const Operand operand : part) instruction.operands.push_back(operand);
  }
  guard(instruction);
  return instruction;
}

Instruction& Decoder::emit(Flow flow, std::span<const Operand> outputs,
                           std::span<const Operand> inputs) {
  Instruction& instruction = emit(nullptr, outputs, inputs);
  instruction.flow = flow;
  return instruction;
}

Operand Decoder::apply(const Op& op, std::initializer_list<Operand> inputs) {
  require(op.handler != nullptr &&
          std::ranges::equal(inputs, std::span(op.inputs).first(op.arity), {}, &Operand::kind));
  const Operand result = function_.new_register(op.result);
  temporaries_.push_back(result.slot);
  Instruction& instruction = emit(op.handler, {&result, 1}, inputs);
  instruction.is_pure = true;
  instruction.is_guarded = false;  // only the write to a named register needs the guard
  return result;
}

void Decoder::assign(Operand target, Type type, Operand value) {
  if (target.kind != value.kind) {
    if (target.kind != Kind::wide || value.kind != Kind::narrow) {
      throw error("the destination register does not suit the instruction's type");
    }
    value = resize(value, type, Kind::wide);
  }
  const bool is_temporary =
      value.is_register() && std::ranges::count(temporaries_, value.slot) != 0;
  const bool is_fresh = is_temporary && function_.code.instructions.size() > first_instruction_ &&
                        std::ranges::count(last().outputs(), value) != 0;
  if (!is_fresh) value = copy(value);
  *std::ranges::find(last().operands, value) = target;
  guard(last());
}

void Decoder::finish() const { require(modifiers_.empty() && operands_taken_ == operand_count()); }

void Decoder::require(bool supported) const {
  if (!supported) throw refusal();
}

Error Decoder::refusal(std::string_view reason) const {
  const Location& location = program().locations[location_];
  return plugin_error("{}:{}: emu does not support the instruction {}{}{}", location.file,
                      location.line, statement_.text, reason.empty() ? "" : ": ", reason);
}

Error Decoder::error(std::string_view problem) const {
  return plugin_error("PTX line {}: {}: {}", line_of(function_.unit.text, statement_.offset),
                      statement_.text, problem);
}

}  // namespace kerndock::ptx
