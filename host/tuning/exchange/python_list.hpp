#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "job/space.hpp"

namespace kerndock::tuning {

/// Evaluates Python text that makes a list. The text may use lists and tuples of numbers or text,
/// range(), list(), + and comprehensions.
std::vector<Choice> python_list(std::string_view text);

/// These two return a choice's number and its spelling in Python. They throw if the choice is text.
Number number_value(const Choice& choice);
std::string python_literal(const Choice& choice);

/// The scope of an expression that may use no names.
class NoNames final : public expr::Scope {
 public:
  std::optional<expr::Binding> find(std::string_view /*name*/) const override { return {}; }
  std::vector<std::string> names() const override { return {}; }
};

}  // namespace kerndock::tuning
