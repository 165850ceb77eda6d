#pragma once

#include <cstddef>
#include <string_view>

#include "core/error.hpp"

namespace kerndock::ptx {

/// A word keeps its dots (`ld.global.f32`, `%tid.x`); a directive is one dot and one name.
enum class TokenKind { end, word, directive, number, string, mark };

struct Token {
  TokenKind kind = TokenKind::end;
  std::string_view text;
};

/// Splits PTX into tokens, starting at any offset and looking one token ahead. A copy of a lexer
/// keeps its own place.
class Lexer {
 public:
  explicit Lexer(std::string_view text, size_t offset = 0);

  const Token& peek() const { return token_; }
  bool at(std::string_view text) const { return token_.text == text; }
  bool at(TokenKind kind) const { return token_.kind == kind; }

  /// Returns the offset at which the next token starts.
  size_t offset() const { return token_.text.data() - text_.data(); }

  /// Takes the next token. It throws at the end of the text, so that no loop over tokens is
  /// endless.
  Token next();
  bool accept(std::string_view text);
  void expect(std::string_view text);
  std::string_view word();

  /// Skips a `{` and everything up to its `}`, without making tokens.
  void skip_braces();
  void skip_line();
  void skip_statement();

  Error error(std::string_view problem) const;
  Error unexpected(std::string_view wanted) const;

 private:
  void scan(size_t from);
  size_t after_comment(size_t at) const;
  size_t after_string(size_t at) const;
  size_t after_word(size_t at) const;
  size_t after_number(size_t at) const;

  std::string_view text_;
  Token token_;
};

/// Returns the line, counted from 1, that holds `offset`.
int line_of(std::string_view text, size_t offset);

}  // namespace kerndock::ptx
