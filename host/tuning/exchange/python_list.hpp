#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "job/space.hpp"

namespace kerndock::tuning {

/// Made of lists and tuples of numbers or text, range(), list(), + and comprehensions.
std::vector<Choice> python_list(std::string_view text);

/// For these two, text is an error.
Number number_value(const Choice& choice);
std::string python_literal(const Choice& choice);

class NoNames final : public expr::Scope {
 public:
  std::optional<expr::Binding> find(std::string_view /*name*/) const override { return {}; }
  std::vector<std::string> names() const override { return {}; }
};

}  // namespace kerndock::tuning
