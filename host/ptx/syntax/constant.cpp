#include "ptx/syntax/constant.hpp"

#include <bit>

#include "core/half.hpp"
#include "core/parse_all.hpp"

namespace kerndock::ptx {
namespace {

constexpr int max_nesting = 64;

struct Operator {
  std::string_view text;
  int precedence;
  uint64_t (*apply)(uint64_t, uint64_t);
};

constexpr Operator operators[] = {
    {"|", 1, [](uint64_t a, uint64_t b) { return a | b; }},
    {"^", 2, [](uint64_t a, uint64_t b) { return a ^ b; }},
    {"&", 3, [](uint64_t a, uint64_t b) { return a & b; }},
    {"<<", 4, [](uint64_t a, uint64_t b) { return a << (b & 63); }},
    {">>", 4,
     [](uint64_t a, uint64_t b) -> uint64_t { return static_cast<int64_t>(a) >> (b & 63); }},
    {"+", 5, [](uint64_t a, uint64_t b) { return a + b; }},
    {"-", 5, [](uint64_t a, uint64_t b) { return a - b; }},
    {"*", 6, [](uint64_t a, uint64_t b) { return a * b; }},
    {"/", 6,
     [](uint64_t a, uint64_t b) -> uint64_t {
       return b + 1 <= 1 ? a * b : static_cast<int64_t>(a) / static_cast<int64_t>(b);
     }},
};

std::optional<Constant> literal(std::string_view text) {
  Constant result;
  const int prefix = text.size() > 2 && text[0] == '0' ? text[1] | 0x20 : 0;
  if (prefix == 'f' || prefix == 'd') {
    result.type = prefix == 'f' ? Type::f32 : Type::f64;
    if (parse_all(text.substr(2), result.bits, 16) != std::errc{}) return std::nullopt;
    return result;
  }
  if (prefix != 'x' && text.find_first_of(".eE") != std::string_view::npos) {
    double value = 0;
    if (parse_all(text, value) != std::errc{}) return std::nullopt;
    return Constant{Type::f64, std::bit_cast<uint64_t>(value)};
  }
  int base = text[0] == '0' ? 8 : 10;
  if (prefix == 'x' || prefix == 'b') {
    base = prefix == 'x' ? 16 : 2;
    text.remove_prefix(2);
  }
  if (text.ends_with('U') || text.ends_with('u')) text.remove_suffix(1);
  if (parse_all(text, result.bits, base) != std::errc{}) return std::nullopt;
  return result;
}

Constant parse_literal(Lexer& lexer) {
  const auto value = lexer.at(TokenKind::number) ? literal(lexer.peek().text) : std::nullopt;
  if (!value) throw lexer.unexpected("a number");
  lexer.next();
  return *value;
}

Constant parse_binary(Lexer& lexer, int precedence, int depth);

Constant parse_unary(Lexer& lexer, int depth) {
  if (depth > max_nesting) throw lexer.error("a constant is nested too deeply");
  if (lexer.accept("+")) return parse_unary(lexer, depth + 1);
  if (lexer.accept("~")) return {Type::s64, ~parse_unary(lexer, depth + 1).bits};
  if (lexer.accept("!")) return {Type::s64, parse_unary(lexer, depth + 1).bits == 0 ? 1U : 0U};
  if (lexer.accept("-")) {
    const auto [type, bits] = parse_unary(lexer, depth + 1);
    return {type, is_float(type) ? bits ^ uint64_t{1} << (size_of(type) * 8 - 1) : 0 - bits};
  }
  if (lexer.accept("WARP_SZ")) return {Type::s64, 32};
  if (!lexer.accept("(")) return parse_literal(lexer);
  const Constant inner = parse_binary(lexer, 0, depth + 1);
  lexer.expect(")");
  return inner;
}

const Operator* next_operator(const Lexer& lexer, int above) {
  for (const Operator& candidate : operators) {
    if (candidate.precedence > above && lexer.at(candidate.text)) return &candidate;
  }
  return nullptr;
}

Constant parse_binary(Lexer& lexer, int precedence, int depth) {
  Constant left = parse_unary(lexer, depth);
  while (const Operator* found = next_operator(lexer, precedence)) {
    lexer.next();
    const Constant right = parse_binary(lexer, found->precedence, depth + 1);
    if (is_float(left.type) || is_float(right.type)) {
      throw lexer.error("emu does not support arithmetic on floating-point constants");
    }
    if (found->text == "/" && right.bits == 0) throw lexer.error("a constant is divided by zero");
    left.bits = found->apply(left.bits, right.bits);
  }
  return left;
}

}  // namespace

uint64_t Constant::as(Type wanted) const {
  if (wanted == Type::pred) return bits != 0 ? ~uint64_t{0} : 0;
  if (wanted == type || (type == Type::s64 && !is_float(wanted))) return bits;
  if (type == Type::f32 && size_of(wanted) == 4) return bits;
  auto value = static_cast<double>(static_cast<int64_t>(bits));
  if (type == Type::f32) value = std::bit_cast<float>(static_cast<uint32_t>(bits));
  if (type == Type::f64) value = std::bit_cast<double>(bits);
  if (size_of(wanted) == 8) return std::bit_cast<uint64_t>(value);
  if (size_of(wanted) == 4) return std::bit_cast<uint32_t>(static_cast<float>(value));
  return is_bfloat(wanted) ? BFloat16::from(value).bits : Float16::from(value).bits;
}

Constant parse_constant(Lexer& lexer) { return parse_binary(lexer, 0, 0); }

uint64_t parse_count(Lexer& lexer, uint64_t limit) {
  const Lexer before = lexer;
  const Constant value = parse_literal(lexer);
  if (is_float(value.type) || value.bits > limit) {
    throw before.unexpected(fmt::format("a whole number up to {}", limit));
  }
  return value.bits;
}

int64_t parse_offset(Lexer& lexer) {
  return lexer.at("+") || lexer.at("-") ? static_cast<int64_t>(parse_constant(lexer).bits) : 0;
}

}  // namespace kerndock::ptx
