#pragma once

#include <cstddef>
#include <string_view>

#include "core/error.hpp"
#include "expr/value.hpp"

namespace kerndock::expr {

struct Token {
  enum class Kind { number, name, symbol, end };  // a keyword is a symbol, and True a number

  Kind kind = Kind::end;
  std::string_view text;  // a part of the expression's text
  Value value;
};

/// Reads the token that starts at or after `offset`.
Token read_token(std::string_view text, size_t offset);

/// Makes an error that gives the column at which `found`, a part of `text`, starts.
Error syntax_error(std::string_view text, std::string_view found, std::string_view problem);

}  // namespace kerndock::expr
