#include "ptx/syntax/statement.hpp"

namespace kerndock::ptx {
namespace {

using Form = ParsedOperand::Form;

bool at_name(const Lexer& lexer) { return lexer.at(TokenKind::word) && !lexer.at("WARP_SZ"); }

ParsedOperand parse_simple(Lexer& lexer) {
  ParsedOperand parsed;
  parsed.negated = lexer.accept("!");
  if (at_name(lexer)) {
    parsed.name = lexer.word();
    parsed.offset = parse_offset(lexer);
  } else {
    parsed.form = Form::number;
    parsed.number = parse_constant(lexer);
  }
  return parsed;
}

ParsedOperand parse_items(Lexer& lexer, Form form, std::string_view close) {
  ParsedOperand parsed{.form = form};
  if (lexer.accept(close)) return parsed;
  do {
    parsed.items.push_back(parse_simple(lexer));
  } while (lexer.accept(","));
  lexer.expect(close);
  return parsed;
}

ParsedOperand parse_address(Lexer& lexer) {
  ParsedOperand address = parse_simple(lexer);
  if (address.form == Form::number) address.offset = static_cast<int64_t>(address.number.bits);
  address.form = Form::address;
  while (lexer.accept(",")) {
    address.items = lexer.accept("{") ? parse_items(lexer, Form::vector, "}").items
                                      : std::vector{parse_simple(lexer)};
  }
  lexer.expect("]");
  return address;
}

ParsedOperand parse_operand(Lexer& lexer, bool is_call) {
  if (lexer.accept("[")) return parse_address(lexer);
  if (is_call && lexer.accept("(")) return parse_items(lexer, Form::list, ")");
  ParsedOperand first =
      lexer.accept("{") ? parse_items(lexer, Form::vector, "}") : parse_simple(lexer);
  if (!lexer.accept("|")) return first;
  return {.form = Form::pair, .items = {std::move(first), parse_simple(lexer)}};
}

}  // namespace

Statement parse_statement(Lexer& lexer) {
  Statement statement;
  statement.offset = lexer.offset();
  if (lexer.accept("@")) {
    const bool negated = lexer.accept("!");
    statement.guard = ParsedOperand{.name = lexer.word(), .negated = negated};
  }
  if (!lexer.at(TokenKind::word)) throw lexer.unexpected("an instruction");
  std::string_view rest = statement.text = lexer.word();
  statement.opcode = rest.substr(0, rest.find('.'));
  for (size_t dot = rest.find('.'); dot != std::string_view::npos; dot = rest.find('.')) {
    rest.remove_prefix(dot + 1);
    statement.modifiers.push_back(rest.substr(0, rest.find('.')));
  }
  while (lexer.at(TokenKind::directive)) statement.modifiers.push_back(lexer.next().text.substr(1));
  if (lexer.accept(";")) return statement;
  do {
    statement.operands.push_back(parse_operand(lexer, statement.opcode == "call"));
  } while (lexer.accept(","));
  lexer.expect(";");
  return statement;
}

}  // namespace kerndock::ptx
