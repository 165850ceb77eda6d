#include <algorithm>
#include <array>

#include "core/text.hpp"
#include "expr/expression.hpp"
#include "expr/lexer.hpp"
#include "expr/syntax.hpp"

namespace kerndock::expr {
namespace {

using Kind = Node::Kind;

/// Python's precedence, from the loosest.
enum Level {
  choice,
  either,
  both,
  negation,
  comparison,
  bit_or,
  bit_xor,
  bit_and,
  shift,
  sum,
  product,
  sign,
  power
};

constexpr auto levels = std::to_array<std::pair<std::string_view, Level>>({
    {"if", choice},     {"or", either},    {"and", both},      {"<", comparison},
    {"<=", comparison}, {">", comparison}, {">=", comparison}, {"==", comparison},
    {"!=", comparison}, {"|", bit_or},     {"^", bit_xor},     {"&", bit_and},
    {"<<", shift},      {">>", shift},     {"+", sum},         {"-", sum},
    {"*", product},     {"/", product},    {"//", product},    {"%", product},
    {"**", power},
});

const Operation* find(std::span<const Operation> operations, std::string_view name) {
  const auto found = std::ranges::find(operations, name, &Operation::name);
  return found != operations.end() ? &*found : nullptr;
}

/// A parser that works by precedence climbing. In "1 + 2 * 3", the right side of + is read with
/// only the operators that bind tighter than +, so it takes in the *. Each method reads one
/// construct, and returns its index among the nodes.
class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text), next_(read_token(text, 0)) {}

  std::vector<Node> parse() && {
    expression();
    if (next_.kind != Token::Kind::end) throw expected("an operator");
    return std::move(nodes_);
  }

 private:
  /// Stops at an operator that is looser than `loosest`.
  size_t expression(int loosest = choice) {
    if (++nesting_ > max_depth) throw too_deep();
    size_t left = operand(loosest);
    for (auto level = next_level(); level && *level >= loosest; level = next_level()) {
      left = *level == comparison ? comparisons(left) : infix(left, *level);
    }
    --nesting_;
    return left;
  }

  size_t infix(size_t left, Level level) {
    const Token symbol = take();
    const size_t right = expression(level == power ? sign : level + 1);
    if (level == choice) {
      require("else");
      return add({Kind::choice, {right, left, expression()}});
    }
    if (level == either) return add({Kind::choice, {left, recall(left), right}});
    if (level == both) return add({Kind::choice, {left, right, recall(left)}});
    return add({Kind::operation, {left, right}, find(infix_operators(), symbol.text)});
  }

  /// a < b < c means a < b and b < c.
  size_t comparisons(size_t left) {
    if (++nesting_ > max_depth) throw too_deep();
    size_t test = infix(left, comparison);
    if (next_level() == comparison) {
      const size_t rest = comparisons(recall(nodes_[test].operands[1]));
      test = add({Kind::choice, {test, rest, recall(test)}});
    }
    --nesting_;
    return test;
  }

  size_t operand(int loosest) {
    if (next_.kind == Token::Kind::number) return add({.value = take().value});
    if (next_.kind == Token::Kind::name) return named();
    if (accept("(")) {
      const size_t inner = expression();
      require(")");
      return inner;
    }
    if (accept("+")) return expression(sign);
    const Operation* prefix = find(prefix_operators(), next_.text);
    const Level level = next_.text == "not" ? negation : sign;
    if (prefix == nullptr || level < loosest) throw expected("a number, a name or \"(\"");
    take();
    return add({Kind::operation, {expression(level)}, prefix});
  }

  size_t named() {
    const Token name = take();
    if (name.text == "i") return add({Kind::index});
    Node node{.kind = Kind::name, .name = std::string(name.text)};
    if (accept("(")) {
      if (name.text != "initial") return call(name.text);
      node = initial_buffer();
    }
    while (accept("[")) {
      node.kind = Kind::subscript;
      for (const size_t index : list("]")) node.operands.push_back(index);
    }
    return add(std::move(node));
  }

  size_t call(std::string_view name) {
    if (name == "size" || name == "shape") return measure(name);
    const Operation* function = find(functions(), name);
    if (function == nullptr) {
      std::vector<std::string> known = names_of(functions());
      known.insert(known.begin(), {"size", "shape", "initial"});
      throw syntax_error(text_, name, unknown_name("function", name, known));
    }
    const std::vector<size_t> arguments = list(")");
    const size_t least = function->arity == Operation::Arity::one ? 1 : 2;
    const bool open_ended = function->arity == Operation::Arity::two_or_more;
    if (open_ended ? arguments.size() < least : arguments.size() != least) {
      throw syntax_error(text_, name,
                         fmt::format("{}() takes {}{}, not {}", name, open_ended ? "at least " : "",
                                     plural(least, "argument"), arguments.size()));
    }
    if (!open_ended) return add({Kind::operation, arguments, function});
    size_t result = arguments[0];
    for (const size_t next : std::span(arguments).subspan(1)) {
      result = add({Kind::operation, {result, next}, function});
    }
    return result;
  }

  size_t measure(std::string_view function) {
    Node node{.name = buffer_name()};
    if (node.name == "initial" && accept("(")) node = initial_buffer();
    node.kind = function == "size" ? Kind::size : Kind::shape;
    if (node.kind == Kind::shape) {
      if (!accept(",")) throw expected("an axis, as in shape(BUFFER, 0)");
      node.operands = {expression()};
    }
    require(")");
    return add(std::move(node));
  }

  Node initial_buffer() {
    Node node{.kind = Kind::name, .name = buffer_name(), .initial = true};
    require(")");
    return node;
  }

  std::string buffer_name() {
    if (next_.kind != Token::Kind::name || next_.text == "i") throw expected("a buffer's name");
    return std::string(take().text);
  }

  std::vector<size_t> list(std::string_view closing) {
    std::vector<size_t> items{expression()};
    while (accept(",")) items.push_back(expression());
    require(closing);
    return items;
  }

  size_t recall(size_t node) { return add({Kind::recall, {node}}); }

  size_t add(Node node) {
    size_t depth = 0;
    for (const size_t operand : node.operands) depth = std::max(depth, depths_[operand]);
    if (node.kind != Kind::recall && ++depth > max_depth) throw too_deep();
    depths_.push_back(depth);
    nodes_.push_back(std::move(node));
    return nodes_.size() - 1;
  }

  std::optional<Level> next_level() const {
    for (const auto& [symbol, level] : levels) {
      if (symbol == next_.text) return level;
    }
    return std::nullopt;
  }

  Token take() {
    const auto end = static_cast<size_t>(next_.text.data() - text_.data()) + next_.text.size();
    return std::exchange(next_, read_token(text_, end));
  }

  bool accept(std::string_view symbol) {
    if (next_.text != symbol) return false;
    take();
    return true;
  }

  void require(std::string_view symbol) {
    if (!accept(symbol)) throw expected(fmt::format("\"{}\"", symbol));
  }

  Error expected(std::string_view what) const {
    const std::string found = next_.text.empty() ? "the end" : fmt::format("\"{}\"", next_.text);
    return syntax_error(text_, next_.text, fmt::format("expected {}, but found {}", what, found));
  }

  Error too_deep() const {
    return syntax_error(
        text_, next_.text,
        fmt::format("it is more than {} operations deep; move a part into a var", max_depth));
  }

  std::string_view text_;
  Token next_;
  size_t nesting_ = 0;
  std::vector<Node> nodes_;
  std::vector<size_t> depths_;  // of each node
};

}  // namespace

Syntax parse_syntax(std::string_view text) {
  if (text.size() > max_length) {
    throw input_error("an expression may have at most {} bytes, not {}; move a part into a var",
                      max_length, text.size());
  }
  return {std::string(text), Parser(text).parse()};
}

}  // namespace kerndock::expr
