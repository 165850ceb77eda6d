#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "ptx/syntax/constant.hpp"
#include "ptx/syntax/lexer.hpp"

namespace kerndock::ptx {

/// An operand as it is written in the text.
struct ParsedOperand {
  enum class Form {
    name,     // %r1, !%p1, table+4
    number,   // 0f3F800000
    address,  // [%rd1+4], or [4] with no name. [texture, {x, y}] has x and y as its items
    vector,   // {%r1, %r2}
    list,     // (param0, param1)
    pair,     // %r1|%p1
  };

  Form form = Form::name;
  std::string_view name;
  bool negated = false;
  int64_t offset = 0;
  Constant number;
  std::vector<ParsedOperand> items;
};

/// An instruction as it is written in the text.
struct Statement {
  size_t offset = 0;      // in the text
  std::string_view text;  // "ld.global.f32"
  std::string_view opcode;
  std::vector<std::string_view> modifiers;
  std::optional<ParsedOperand> guard;
  std::vector<ParsedOperand> operands;
};

Statement parse_statement(Lexer& lexer);

}  // namespace kerndock::ptx
