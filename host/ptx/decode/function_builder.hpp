#pragma once

#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "ptx/decode/program_builder.hpp"

namespace kerndock::ptx {

/// An address in a state space, as a value plus a constant offset.
struct Address {
  Space space = Space::generic;
  Operand base;
  uint64_t offset = 0;
};

/// The registers or the memory that a declared name stands for.
struct Declaration {
  Type type = Type::b32;
  std::vector<Operand> registers;  // several for a vector or 128 bits; none for memory
  Address address;
  uint32_t bytes = 0;
};

/// A parameter that is declared as a register. Like any other, it is passed through local memory.
struct RegisterParameter {
  Type type;
  Operand value;
  Address address;
};

/// Holds one function's names, labels, frame and instructions while it is decoded. Registers are
/// numbered as they appear, and `assign_slots` gives them slots afterwards.
class FunctionBuilder {
 public:
  FunctionBuilder(ProgramBuilder& program_builder, const Symbol& symbol, DecodedFunction& target);

  void open_scope();
  void close_scope();
  size_t depth() const { return scopes_.size() - 1; }

  void declare(const Variable& variable);
  std::optional<Declaration> find(std::string_view name);

  Operand new_register(ValueKind kind) { return {register_count++, bank_of(kind), kind}; }
  Operand carry();

  /// Reserves local memory that lasts to the end of the current scope.
  Address reserve_local(size_t bytes, size_t alignment);

  /// Puts a label at the next instruction.
  void define_label(std::string_view name);

  /// Adds a label, which may come later, to the targets of the last instruction.
  void add_target(std::string_view label);

  ProgramBuilder& builder;
  const TranslationUnit& unit;
  const Function& function;
  DecodedFunction& code;
  uint32_t register_count = 0;
  std::unordered_map<std::string_view, std::vector<std::string_view>> branch_tables;
  std::vector<RegisterParameter> register_parameters;
  std::vector<RegisterParameter> register_results;

 private:
  struct Reference {
    std::string_view label;
    size_t instruction;
    size_t target;
  };

  struct NameScope {
    std::unordered_map<std::string_view, Declaration> names;
    std::unordered_map<std::string_view, Variable> ranges;  // %r<8>, under "%r"
    std::unordered_map<std::string_view, uint32_t> labels;
    std::vector<Reference> references;
    uint32_t local_end = 0;
  };

  Declaration make_registers(const Variable& variable);
  ByteRange declare_parameter(const Variable& variable,
                              std::vector<RegisterParameter>& in_registers);
  void declare_kernel_parameter(const Variable& variable);
  const Declaration* find_declared(std::string_view name);
  std::optional<Declaration> find_in_module(std::string_view name);
  Address fixed_address(Space space, uint64_t offset);

  std::vector<NameScope> scopes_;
  std::optional<Operand> carry_;
};

}  // namespace kerndock::ptx
