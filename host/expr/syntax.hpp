#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "expr/operation.hpp"

namespace kerndock::expr {

/// One operand or operation of a parsed expression.
struct Node {
  enum class Kind {
    literal,
    index,      // i
    name,       // a var, or a buffer's element i
    subscript,  // name[operands...]
    size,       // size(name)
    shape,      // shape(name, operands[0])
    operation,
    choice,  // operands[1] if operands[0] else operands[2]
    recall,  // operands[0] again, which an enclosing choice has already worked out
  };

  Kind kind = Kind::literal;
  std::vector<size_t> operands;  // places in Syntax::nodes, all before this node's own
  const Operation* operation = nullptr;
  Value value;
  std::string name;
  bool initial = false;  // the name stands inside initial()
};

/// A parsed expression, with its names not yet looked up.
struct Syntax {
  std::string text;
  std::vector<Node> nodes;  // the last is the root
};

Syntax parse_syntax(std::string_view text);

}  // namespace kerndock::expr
