#include "ptx/decode/function_builder.hpp"

#include <algorithm>
#include <charconv>

#include "core/round_up.hpp"
#include "ptx/link/windows.hpp"

namespace kerndock::ptx {
namespace {

constexpr size_t max_parameter_bytes = 32764;
constexpr size_t max_scopes = 256;

}  // namespace

FunctionBuilder::FunctionBuilder(ProgramBuilder& program_builder, const Symbol& symbol,
                                 DecodedFunction& target)
    : builder(program_builder),
      unit(*symbol.unit),
      function(*symbol.function),
      code(target),
      scopes_(1) {
  for (const Variable& variable : function.parameters) {
    if (function.is_kernel) {
      declare_kernel_parameter(variable);
    } else {
      code.parameters.push_back(declare_parameter(variable, register_parameters));
    }
  }
  for (const Variable& variable : function.results) {
    code.results.push_back(declare_parameter(variable, register_results));
  }
}

void FunctionBuilder::declare_kernel_parameter(const Variable& variable) {
  uint32_t& end = builder.program.parameter_bytes;
  const uint64_t offset = round_up(end, variable.alignment);
  if (offset + variable.bytes > max_parameter_bytes) {
    throw plugin_error("the parameters take more than {} bytes", max_parameter_bytes);
  }
  const auto bytes = static_cast<uint32_t>(variable.bytes);
  end = round_up(offset + bytes, variable.alignment);
  code.parameters.push_back({static_cast<uint32_t>(offset), bytes});
  scopes_.back().names[variable.name] = {
      variable.type, {}, fixed_address(Space::param, offset), bytes};
}

ByteRange FunctionBuilder::declare_parameter(const Variable& variable,
                                             std::vector<RegisterParameter>& in_registers) {
  const Address address = reserve_local(variable.bytes, variable.alignment);
  Declaration named{variable.type, {}, address, static_cast<uint32_t>(variable.bytes)};
  if (variable.space == Space::reg) {
    named.registers = {new_register(kind_of(variable.type))};
    in_registers.push_back({variable.type, named.registers[0], address});
  }
  scopes_.back().names[variable.name] = named;
  return {static_cast<uint32_t>(address.offset), named.bytes};
}

void FunctionBuilder::open_scope() {
  if (scopes_.size() > max_scopes) throw plugin_error("braces are nested too deeply");
  scopes_.push_back({.local_end = scopes_.back().local_end});
}

void FunctionBuilder::close_scope() {
  const NameScope scope = std::move(scopes_.back());
  scopes_.pop_back();
  for (const Reference& reference : scope.references) {
    if (const auto found = scope.labels.find(reference.label); found != scope.labels.end()) {
      code.instructions[reference.instruction].targets[reference.target] = found->second;
    } else if (depth() == 0) {
      throw plugin_error("the label {} is never defined", reference.label);
    } else {
      scopes_.back().references.push_back(reference);
    }
  }
}

void FunctionBuilder::define_label(std::string_view name) {
  scopes_.back().labels[name] = code.instructions.size();
}

void FunctionBuilder::add_target(std::string_view label) {
  auto& targets = code.instructions.back().targets;
  scopes_.back().references.push_back({label, code.instructions.size() - 1, targets.size()});
  targets.push_back(0);
}

Operand FunctionBuilder::carry() {
  if (!carry_) carry_ = new_register(ValueKind::narrow);
  return *carry_;
}

Address FunctionBuilder::fixed_address(Space space, uint64_t offset) {
  return {space, builder.constant(window_of(space) == 0 ? ValueKind::wide : ValueKind::narrow, 0),
          offset};
}

Address FunctionBuilder::reserve_local(size_t bytes, size_t alignment) {
  uint32_t& end = scopes_.back().local_end;
  const uint64_t offset = round_up(end, alignment);
  if (offset + bytes > max_local_bytes) {
    throw plugin_error("{} needs more than {} bytes of local memory", function.name,
                       max_local_bytes);
  }
  end = round_up(offset + bytes, 4);
  code.frame.local = std::max(code.frame.local, end);
  code.local_alignment = std::max<uint32_t>(code.local_alignment, alignment);
  if (function.is_kernel) return fixed_address(Space::local, offset);
  return {Space::local, operand_of(UniformSlot::local_base), offset};
}

Declaration FunctionBuilder::make_registers(const Variable& variable) {
  Declaration named{variable.type};
  const uint32_t count = variable.type == Type::b128 ? 2 : variable.width;
  for (uint32_t i = 0; i < count; ++i)
    named.registers.push_back(new_register(kind_of(variable.type)));
  return named;
}

void FunctionBuilder::declare(const Variable& variable) {
  NameScope& scope = scopes_.back();
  const auto bytes = static_cast<uint32_t>(variable.bytes);
  if (variable.space == Space::reg && variable.range != 0) {
    scope.ranges[variable.name] = variable;
  } else if (variable.space == Space::reg) {
    scope.names[variable.name] = make_registers(variable);
  } else if (variable.space == Space::shared) {
    const Address address = fixed_address(Space::shared, builder.shared_address(variable));
    scope.names[variable.name] = {variable.type, {}, address, bytes};
  } else if (variable.space == Space::local || variable.space == Space::param) {
    const Address address = reserve_local(variable.bytes, variable.alignment);
    scope.names[variable.name] = {variable.type, {}, address, bytes};
  } else {
    throw plugin_error("emu does not support the global variable {} inside a function",
                       variable.name);
  }
}

const Declaration* FunctionBuilder::find_declared(std::string_view name) {
  const std::string_view stem = name.substr(0, name.find_last_not_of("0123456789") + 1);
  uint32_t number = UINT32_MAX;
  const char* first = name.data();
  std::from_chars(first + stem.size(), first + name.size(), number);
  for (size_t depth = scopes_.size(); depth-- > 0;) {
    NameScope& scope = scopes_[depth];
    if (const auto found = scope.names.find(name); found != scope.names.end()) {
      return &found->second;
    }
    const auto range = scope.ranges.find(stem);
    if (range != scope.ranges.end() && number < range->second.range) {
      Declaration& declared = scope.names[name];
      declared = make_registers(range->second);
      return &declared;
    }
  }
  return nullptr;
}

std::optional<Declaration> FunctionBuilder::find_in_module(std::string_view name) {
  const Symbol* symbol = builder.linker.find(unit, name);
  if (!symbol) return std::nullopt;
  const Variable* variable = symbol->variable;
  if (variable && variable->space == Space::shared) {
    return Declaration{
        variable->type, {}, fixed_address(Space::shared, builder.shared_address(*variable))};
  }
  return Declaration{
      Type::b8, {}, fixed_address(Space::global, builder.globals.address_of(*symbol))};
}

std::optional<Declaration> FunctionBuilder::find(std::string_view name) {
  if (const Declaration* named = find_declared(name)) return *named;
  if (name.size() > 2 && name[name.size() - 2] == '.') {
    const size_t element = std::string_view("xyzwrgba").find(name.back());
    const Declaration* vector = find_declared(name.substr(0, name.size() - 2));
    if (vector && element != std::string_view::npos && element % 4 < vector->registers.size()) {
      return Declaration{vector->type, {vector->registers[element % 4]}};
    }
  }
  return find_in_module(name);
}

}  // namespace kerndock::ptx
