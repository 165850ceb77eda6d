#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ptx/syntax/lexer.hpp"
#include "ptx/syntax/type.hpp"

namespace kerndock::ptx {

enum class Linkage { internal, visible, weak, external };

/// A declaration of registers, a parameter or memory.
struct Variable {
  std::string_view name;
  Space space = Space::reg;
  Type type = Type::b8;
  Linkage linkage = Linkage::internal;
  bool is_managed = false;      // `__managed__` in the source
  uint32_t width = 1;           // 4 for .v4
  uint32_t range = 0;           // 8 for %r<8>
  std::vector<size_t> extents;  // of an array
  size_t alignment = 1;
  size_t bytes = 0;
  std::optional<size_t> initializer;  // where its value stands in the text
};

/// Returns the state space that the next token names, if it names one.
std::optional<Space> peek_space(const Lexer& lexer);

/// Parses one declaration, starting at its state space, as in a list of parameters.
Variable parse_variable(Lexer& lexer);

/// Parses declarations from their state space to the semicolon.
std::vector<Variable> parse_variables(Lexer& lexer, Linkage linkage);

/// Returns a variable's name in the source, as far as that can be told: `tile` for
/// `_ZZ6kernelE4tile`.
std::string source_name(std::string_view mangled);

}  // namespace kerndock::ptx
