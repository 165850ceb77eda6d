#include "expr/expression.hpp"

#include <algorithm>

#include "expr/lexer.hpp"
#include "expr/syntax.hpp"

namespace kerndock::expr {

Expression::Expression() : Expression(constant(int64_t{0})) {}

Expression Expression::parse(std::string_view text) {
  return Expression(std::make_shared<Syntax>(parse_syntax(text)));
}

Expression Expression::constant(Number value) {
  Syntax syntax{to_string(value), {{.value = value_of(value)}}};
  return Expression(std::make_shared<Syntax>(std::move(syntax)));
}

const std::string& Expression::text() const { return syntax_->text; }

std::vector<std::string> Expression::names() const {
  std::vector<std::string> names;
  for (const Node& node : syntax_->nodes) {
    if (!node.name.empty() && std::ranges::count(names, node.name) == 0) names.push_back(node.name);
  }
  return names;
}

bool Expression::mentions(std::string_view name) const {
  return !name.empty() && std::ranges::any_of(syntax_->nodes, [&](const Node& node) {
    return node.kind == Node::Kind::index ? name == "i" : name == node.name;
  });
}

bool Expression::reads_elements() const {
  return std::ranges::count(syntax_->nodes, Node::Kind::subscript, &Node::kind) > 0;
}

bool is_name(std::string_view text) {
  try {
    const Token token = read_token(text, 0);
    return token.kind == Token::Kind::name && token.text == text && text != "i";
  } catch (const Error&) {
    return false;
  }
}

}  // namespace kerndock::expr
