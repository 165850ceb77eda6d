#pragma once

#include <memory>
#include <span>
#include <unordered_map>

#include "ptx/link/linker.hpp"
#include "ptx/memory.hpp"

namespace kerndock::ptx {

/// The memory of a module's `.global` and `.const` variables, with their initial values.
class Globals {
 public:
  /// `original` is null, or another instance of the same module, whose managed variables this one
  /// shares.
  Globals(const Linker& linker, Memory& memory, const Globals* original = nullptr);

  /// Returns a variable's memory. `variable` must be the definition that the linker chose.
  std::span<std::byte> bytes_of(const Variable& variable) const;

  /// Returns the generic address of a function, or of a `.global` or `.const` variable.
  uint64_t address_of(const Symbol& symbol) const;

  bool is_constant(uint64_t address) const;

 private:
  void initialize(const Symbol& symbol, Lexer& lexer, size_t axis, std::span<std::byte> target);
  uint64_t parse_value(const Symbol& symbol, Lexer& lexer) const;
  uint64_t parse_pointer(const TranslationUnit& unit, Lexer& lexer) const;

  const Linker& linker_;
  std::vector<std::shared_ptr<std::byte>> managed_;  // in the order of their definitions
  std::unordered_map<const Variable*, std::shared_ptr<std::byte>> storage_;
};

}  // namespace kerndock::ptx
