#include "tuning/exchange/python_list.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/wide.hpp"
#include "tuning/exchange/python_words.hpp"

namespace kerndock::tuning {
namespace {

using Choices = std::vector<Choice>;

bool is_call(Words words, std::string_view function) {
  return !words.empty() && words[0] == function && is_group(words.subspan(1), "(");
}

/// With the variable of a comprehension, if there is one, standing for `value`.
Choice item_value(Words words, std::string_view variable = {}, const Choice& value = {}) {
  if (words.size() == 1 && words[0] == variable) return value;
  if (words.size() == 1 && is_quoted(words[0])) {
    return std::string(words[0].substr(1, words[0].size() - 2));
  }
  Rewriter text;
  for (size_t k = 0; k < words.size(); ++k) {
    text.replace(words.subspan(k, 1), words[k] == variable ? python_literal(value)
                                                           : std::string(without_module(words[k])));
  }
  return expr::evaluate(expr::Expression::parse(text.text()), NoNames());
}

void append(Choices& list, Choice value) {
  if (list.size() == job::max_values) {
    throw input_error("a list may have {} values", job::max_values);
  }
  list.push_back(std::move(value));
}

Choices list_items(Words words) {
  std::vector<Words> items = split_words(words, ",");
  if (items.back().empty()) items.pop_back();
  Choices list;
  for (const Words item : items) append(list, item_value(item));
  return list;
}

Choices range_items(Words call) {
  std::vector<int64_t> bounds;
  for (const Choice& bound : list_items(inside(call.subspan(1)))) {
    bounds.push_back(to_integer(number_value(bound)));
  }
  if (bounds.size() == 1) bounds.insert(bounds.begin(), 0);
  if (bounds.size() == 2) bounds.push_back(1);
  if (bounds.size() != 3 || bounds[2] == 0) {
    throw untranslatable(call, "range takes a start, an end and a step that is not 0");
  }
  Choices list;
  for (int64_t value = bounds[0]; bounds[2] > 0 ? value < bounds[1] : value > bounds[1];) {
    append(list, Number(value));
    if (sum_overflows(value, bounds[2], value)) break;
  }
  return list;
}

Choices list_of(Words words);

/// What stands in a pair of brackets: items, or ITEM for NAME in LIST if CONDITION.
Choices bracketed_items(Words words) {
  const std::vector<Words> clauses = split_words(words, "for");
  if (clauses.size() == 1) return list_items(words);
  if (clauses.size() > 2 || clauses[1].size() < 3 || clauses[1][1] != "in") {
    throw untranslatable(words, "a comprehension may have one \"for NAME in LIST\"");
  }
  const std::string_view variable = clauses[1][0];
  const std::vector<Words> parts = split_words(clauses[1].subspan(2), "if");
  Choices list;
  for (const Choice& value : list_of(parts[0])) {
    const auto holds = [&](Words condition) {
      return expr::truth(number_value(item_value(condition, variable, value)));
    };
    if (!std::all_of(parts.begin() + 1, parts.end(), holds)) continue;
    append(list, item_value(clauses[0], variable, value));
  }
  return list;
}

Choices term_items(Words term) {
  if (is_group(term, "[") || is_group(term, "{")) return bracketed_items(inside(term));
  if (is_call(term, "range")) return range_items(term);
  if (is_call(term, "list") || is_call(term, "tuple")) return term_items(term.subspan(1));
  if (is_group(term, "(")) {
    const Words words = inside(term);
    return split_words(words, "for").size() > 1 ? bracketed_items(words) : list_of(words);
  }
  throw untranslatable(term, "write a list, range(), a comprehension, or a sum of those");
}

Choices list_of(Words words) {
  if (split_words(words, ",").size() > 1) return list_items(words);
  Choices list;
  for (const Words term : split_words(words, "+")) {
    for (Choice& value : term_items(term)) append(list, std::move(value));
  }
  return list;
}

}  // namespace

Number number_value(const Choice& choice) {
  if (const auto* number = std::get_if<Number>(&choice)) return *number;
  throw input_error("the text \"{}\" is no number", std::get<std::string>(choice));
}

std::string python_literal(const Choice& choice) {
  const std::string digits = job::cpp_literal(number_value(choice));
  return digits.starts_with('-') ? "(" + digits + ")" : digits;
}

std::vector<Choice> python_list(std::string_view text) { return list_of(python_words(text)); }

}  // namespace kerndock::tuning
