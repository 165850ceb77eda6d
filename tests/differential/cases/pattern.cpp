#include "cases/pattern.hpp"

#include "core/text.hpp"

namespace kerndock::differential {

std::vector<std::string> expand(std::string_view pattern) {
  const size_t open = pattern.find('(');
  if (open == std::string_view::npos) return {std::string(pattern)};
  const size_t close = pattern.find(')', open);
  std::string_view choices = pattern.substr(open + 1, close - open - 1);
  std::string variable;
  if (choices.size() > 1 && choices[1] == '=') {
    variable = {'$', choices[0]};
    choices.remove_prefix(2);
  }

  std::vector<std::string> texts;
  for (const std::string& choice : split(choices, '|')) {
    std::string text(pattern);
    text.replace(open, close - open + 1, choice);
    if (!variable.empty()) text = replace_each(text, variable, choice);
    for (std::string& expanded : expand(text)) texts.push_back(std::move(expanded));
  }
  return texts;
}

}  // namespace kerndock::differential
