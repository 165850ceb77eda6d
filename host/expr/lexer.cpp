#include "expr/lexer.hpp"

#include <algorithm>
#include <array>
#include <boost/locale/utf.hpp>
#include <charconv>
#include <utility>

#include "core/text.hpp"

namespace kerndock::expr {
namespace {

using namespace std::string_view_literals;
using Utf8 = boost::locale::utf::utf_traits<char>;

constexpr size_t longest_quoted_text = 100;

constexpr std::array keywords{"and"sv, "or"sv, "not"sv, "if"sv, "else"sv};

struct Symbol {
  std::string_view text;
  std::string_view instead;  // what to write, if the symbol belongs to another language
};

/// A symbol stands before any that starts it.
constexpr auto symbols = std::to_array<Symbol>({
    {"&&", "and"},
    {"||", "or"},
    {"**"},
    {"//"},
    {"<<"},
    {">>"},
    {"<="},
    {">="},
    {"=="},
    {"!="},
    {"+"},
    {"-"},
    {"*"},
    {"/"},
    {"%"},
    {"&"},
    {"|"},
    {"^"},
    {"~"},
    {"<"},
    {">"},
    {"("},
    {")"},
    {"["},
    {"]"},
    {","},
    {"!", "not"},
    {"=", "=="},
    {"?", "A if CONDITION else B"},
    {"$", "the var's name alone"},
    {"\u2212", "-"},
    {"\u2013", "-"},
    {"\u00d7", "*"},
    {"\u00f7", "/"},
    {"\u00a0", "a plain space"},
});

/// Unicode's blocks of spaces, punctuation and signs. All else beyond ASCII counts as a letter.
constexpr auto signs = std::to_array<std::pair<char32_t, char32_t>>({
    {0x80, 0xa9},
    {0xab, 0xb4},
    {0xb6, 0xb9},
    {0xbb, 0xbf},
    {0xd7, 0xd7},
    {0xf7, 0xf7},
    {0x2000, 0x200b},
    {0x200e, 0x206f},
    {0x2190, 0x2bff},
    {0x3000, 0x3004},
    {0x3008, 0x3020},
    {0xfeff, 0xff0f},
    {0xff1a, 0xff20},
    {0x110000, 0xffffffff},
});

bool is_digit(char32_t code) { return code >= '0' && code <= '9'; }

bool is_in_name(char32_t code) {
  if (code < 0x80) return is_digit(code) || code == '_' || ((code | 32) - 'a' < 26);
  return std::ranges::none_of(
      signs, [&](const auto& range) { return code >= range.first && code <= range.second; });
}

/// The letters, digits and underscores that start `text`.
std::string_view leading_word(std::string_view text) {
  auto end = text.begin();
  for (auto next = end; next != text.end() && is_in_name(Utf8::decode(next, text.end()));) {
    end = next;
  }
  return {text.begin(), end};
}

/// Takes in any letters that follow, so that 1.5f is one wrong number.
std::string_view leading_number(std::string_view text) {
  const bool hexadecimal = text.starts_with("0x") || text.starts_with("0X");
  size_t length = 0;
  for (;; ++length) {
    length += leading_word(text.substr(length)).size();
    if (length == text.size()) break;
    const bool after_e = !hexadecimal && length > 0 && (text[length - 1] | 32) == 'e';
    if (text[length] != '.' && !(after_e && (text[length] == '+' || text[length] == '-'))) break;
  }
  return text.substr(0, length);
}

int base_of(std::string_view digits) {
  if (digits.starts_with("0x")) return 16;
  if (digits.starts_with("0o")) return 8;
  return digits.starts_with("0b") ? 2 : 10;
}

/// Drops each underscore that stands between two digits, and leaves any other to be refused.
std::string without_separators(const std::string& digits) {
  const bool decimal = base_of(digits) == 10;
  const auto is_part = [&](char letter) { return decimal ? is_digit(letter) : letter != '_'; };
  std::string plain;
  for (size_t k = 0; k < digits.size(); ++k) {
    const bool inner = k > 0 && k + 1 < digits.size();
    if (digits[k] != '_' || !inner || !is_part(digits[k - 1]) || !is_part(digits[k + 1])) {
      plain += digits[k];
    }
  }
  return plain;
}

Value read_number(std::string_view text, std::string_view number) {
  const std::string digits = without_separators(to_lower(number));
  const auto wrong = [&](std::string_view problem) {
    return syntax_error(text, number, fmt::format("{} {}", number, problem));
  };
  const int base = base_of(digits);
  const char* end = digits.data() + digits.size();
  uint64_t integer = 0;
  const auto whole = std::from_chars(digits.data() + (base == 10 ? 0 : 2), end, integer, base);
  if (whole.ptr == end && whole.ec != std::errc::invalid_argument) {
    if (whole.ec != std::errc{}) throw wrong("needs more than 64 bits; write it as a float");
    if (base == 10 && integer != 0 && digits[0] == '0') {
      throw wrong("starts with a zero; drop it, or write 0o for octal");
    }
    return Integer{integer};
  }
  const bool imaginary = digits.ends_with('j');
  double real = 0;
  const auto fraction = std::from_chars(digits.data(), end, real);
  if (fraction.ptr != end - (imaginary ? 1 : 0)) {
    throw wrong(
        "is not a number; numbers look like 12, 0.5, 1e6, 0xff and 2j, and a product "
        "needs its *");
  }
  if (fraction.ec != std::errc{}) throw wrong("is outside the range of a double");
  if (imaginary) return Complex(0, real);
  return real;
}

Token word_token(std::string_view word) {
  if (word == "True" || word == "true") return {Token::Kind::number, word, Integer{1}};
  if (word == "False" || word == "false") return {Token::Kind::number, word, Integer{0}};
  return {std::ranges::count(keywords, word) > 0 ? Token::Kind::symbol : Token::Kind::name, word};
}

Token symbol_token(std::string_view text, std::string_view rest) {
  for (const Symbol& symbol : symbols) {
    if (!rest.starts_with(symbol.text)) continue;
    if (symbol.instead.empty()) return {Token::Kind::symbol, rest.substr(0, symbol.text.size())};
    throw syntax_error(
        text, rest,
        fmt::format("\"{}\" means nothing here; write {}", symbol.text, symbol.instead));
  }
  auto end = rest.begin();
  const uint32_t code = Utf8::decode(end, rest.end());
  if (code > 0x10ffff) throw syntax_error(text, rest, "the text is not UTF-8");
  if (code > ' ' && code < 0x7f) {
    throw syntax_error(text, rest, fmt::format("unexpected \"{}\"", rest[0]));
  }
  throw syntax_error(text, rest, fmt::format("unexpected character U+{:04X}", code));
}

bool is_quotable(std::string_view text) {
  for (auto next = text.begin(); next != text.end();) {
    const uint32_t code = Utf8::decode(next, text.end());
    if (code < ' ' || code > 0x10ffff) return false;
  }
  return text.size() <= longest_quoted_text;
}

}  // namespace

Token read_token(std::string_view text, size_t offset) {
  const std::string_view rest =
      text.substr(std::min(text.find_first_not_of(" \t\r\n", offset), text.size()));
  if (rest.empty()) return {Token::Kind::end, rest};
  if (is_digit(rest[0]) || (rest[0] == '.' && rest.size() > 1 && is_digit(rest[1]))) {
    const std::string_view number = leading_number(rest);
    return {Token::Kind::number, number, read_number(text, number)};
  }
  const std::string_view word = leading_word(rest);
  return word.empty() ? symbol_token(text, rest) : word_token(word);
}

Error syntax_error(std::string_view text, std::string_view found, std::string_view problem) {
  const std::string_view before = text.substr(0, found.data() - text.data());
  const auto column = 1 + std::ranges::count_if(before, Utf8::is_lead);
  if (!is_quotable(text)) return input_error("column {} of the expression: {}", column, problem);
  return input_error("column {} of \"{}\": {}", column, text, problem);
}

}  // namespace kerndock::expr
