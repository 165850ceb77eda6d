#pragma once

#include <cstdint>

#include "ptx/syntax/lexer.hpp"
#include "ptx/syntax/type.hpp"

namespace kerndock::ptx {

/// The value of a literal.
struct Constant {
  Type type = Type::s64;  // or f32 or f64
  uint64_t bits = 0;

  /// Returns the bits of this value as an operand of the type `wanted`.
  uint64_t as(Type wanted) const;
};

/// Parses a literal, or an expression over integer literals.
Constant parse_constant(Lexer& lexer);

/// Parses one literal from 0 to `limit`.
uint64_t parse_count(Lexer& lexer, uint64_t limit);

/// Parses the `+ 8` or `- 8` after a name, and returns 0 if there is none.
int64_t parse_offset(Lexer& lexer);

}  // namespace kerndock::ptx
