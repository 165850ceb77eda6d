#include "ptx/syntax/lexer.hpp"

#include <algorithm>

namespace kerndock::ptx {
namespace {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_letter(char c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; }
constexpr bool is_name(char c) { return is_letter(c) || is_digit(c) || c == '_' || c == '$'; }
constexpr bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

char char_at(std::string_view text, size_t at) { return at < text.size() ? text[at] : '\0'; }

}  // namespace

int line_of(std::string_view text, size_t offset) {
  return 1 + static_cast<int>(std::ranges::count(text.substr(0, offset), '\n'));
}

Lexer::Lexer(std::string_view text, size_t offset)
    : text_(text), token_{{}, text.substr(offset, 0)} {
  scan(offset);
}

Token Lexer::next() {
  if (at(TokenKind::end)) throw error("the text ends too early; is it truncated?");
  const Token token = token_;
  scan(offset() + token.text.size());
  return token;
}

bool Lexer::accept(std::string_view text) {
  if (!at(text)) return false;
  next();
  return true;
}

void Lexer::expect(std::string_view text) {
  if (!accept(text)) throw unexpected(fmt::format("\"{}\"", text));
}

std::string_view Lexer::word() {
  if (!at(TokenKind::word)) throw unexpected("a name");
  return next().text;
}

void Lexer::skip_braces() {
  if (!at("{")) throw unexpected("\"{\"");
  size_t depth = 0;
  for (size_t i = offset(); i < text_.size(); ++i) {
    const char c = text_[i];
    if (c == '{') ++depth;
    if (c == '}' && --depth == 0) return scan(i + 1);
    if (c == '"') i = after_string(i) - 1;
    if (c == '/') i = std::max(after_comment(i) - 1, i);
  }
  throw error("this \"{\" is never closed; is the text truncated?");
}

void Lexer::skip_line() { scan(std::min(text_.find('\n', offset()), text_.size())); }

void Lexer::skip_statement() {
  while (!accept(";")) next();
}

Error Lexer::error(std::string_view problem) const {
  return plugin_error("PTX line {}: {}", line_of(text_, offset()), problem);
}

Error Lexer::unexpected(std::string_view wanted) const {
  if (at(TokenKind::end)) {
    return error(fmt::format("expected {}, but the text ends; is it truncated?", wanted));
  }
  std::string found(token_.text.substr(0, 60));
  std::ranges::replace_if(found, [](char c) { return c < ' ' || c > '~'; }, '?');
  return error(fmt::format("expected {}, but found \"{}\"", wanted, found));
}

/// Returns the end of the comment that starts at `at`, or `at` itself if none starts there.
size_t Lexer::after_comment(size_t at) const {
  if (char_at(text_, at) != '/') return at;
  const char second = char_at(text_, at + 1);
  if (second == '/') return std::min(text_.find('\n', at), text_.size());
  if (second != '*') return at;
  const size_t close = text_.find("*/", at + 2);
  return close == std::string_view::npos ? text_.size() : close + 2;
}

size_t Lexer::after_string(size_t at) const {
  for (++at; at < text_.size() && text_[at] != '"' && text_[at] != '\n'; ++at) {
    if (text_[at] == '\\') ++at;
  }
  return std::min(at + 1, text_.size());
}

size_t Lexer::after_word(size_t at) const {
  for (++at;; ++at) {
    const char c = char_at(text_, at);
    if (c == ':' && char_at(text_, at + 1) == ':') {
      ++at;
    } else if (!is_name(c) && c != '.') {
      return at;
    }
  }
}

size_t Lexer::after_number(size_t at) const {
  const char second = char_at(text_, at + 1);
  const bool decimal = !is_letter(second) || (second | 0x20) == 'e';
  for (++at;; ++at) {
    const char c = char_at(text_, at);
    const bool exponent_sign = decimal && (c == '+' || c == '-') && (text_[at - 1] | 0x20) == 'e';
    if (!is_name(c) && c != '.' && !exponent_sign) return at;
  }
}

void Lexer::scan(size_t from) {
  for (size_t before = from + 1; before != from;) {
    before = from;
    while (is_space(char_at(text_, from))) ++from;
    from = after_comment(from);
  }
  const auto make = [&](TokenKind kind, size_t end) {
    token_ = {kind, text_.substr(from, end - from)};
  };
  if (from == text_.size()) return make(TokenKind::end, from);
  const char c = text_[from];
  const char second = char_at(text_, from + 1);
  if (is_digit(c) || (c == '.' && is_digit(second))) {
    return make(TokenKind::number, after_number(from));
  }
  if (is_name(c) || (c == '%' && is_name(second))) return make(TokenKind::word, after_word(from));
  if (c == '"') return make(TokenKind::string, after_string(from));
  size_t end = from + 1;
  if (c == '.' && is_name(second)) {
    while (is_name(char_at(text_, end))) ++end;
    return make(TokenKind::directive, end);
  }
  if ((c == '<' || c == '>') && second == c) ++end;
  make(TokenKind::mark, end);
}

}  // namespace kerndock::ptx
