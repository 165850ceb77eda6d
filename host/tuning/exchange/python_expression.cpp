#include "tuning/exchange/python_expression.hpp"

#include <algorithm>
#include <array>

#include "core/text.hpp"
#include "tuning/exchange/python_list.hpp"
#include "tuning/exchange/python_words.hpp"

namespace kerndock::tuning {
namespace {

/// Some leading words, and what they become.
struct Translation {
  size_t length;
  std::string text;
};

const job::Parameter* parameter_named(std::string_view name, const PythonNames& names) {
  const auto found = std::ranges::find(names.parameters, name, &job::Parameter::name);
  return found != names.parameters.end() ? &*found : nullptr;
}

std::optional<Translation> problem_size(Words rest, const PythonNames& names) {
  if (rest[0] != "ProblemSize") return std::nullopt;
  const Words subscript = leading_group(rest.subspan(1));
  const bool indexed = is_group(subscript, "[");
  const Words words = rest.first(indexed ? 1 + subscript.size() : 1);
  const int64_t count = std::ssize(names.problem_size);
  const int64_t axis = indexed
                           ? to_integer(expr::evaluate(
                                 expr::Expression::parse(text_of(inside(subscript))), NoNames()))
                           : 0;
  if (axis < -count || axis >= count || (!indexed && count > 1)) {
    throw untranslatable(words, "ProblemSize has " + plural(count, "value"));
  }
  return Translation{words.size(), "(" + names.problem_size[(axis + count) % count] + ")"};
}

std::optional<Translation> summary_of_values(Words rest, const PythonNames& names) {
  if (rest.size() < 4 || rest[1] != "(" || rest[3] != ")") return std::nullopt;
  const job::Parameter* parameter = parameter_named(rest[2], names);
  if (parameter == nullptr) return std::nullopt;
  const auto& values = parameter->values;
  const auto size = [](const Choice& choice) { return to_double(number_value(choice)); };
  if (rest[0] == "len") return Translation{4, std::to_string(values.size())};
  if (rest[0] == "max") return Translation{4, python_literal(std::ranges::max(values, {}, size))};
  if (rest[0] == "min") return Translation{4, python_literal(std::ranges::min(values, {}, size))};
  return std::nullopt;
}

/// Only where the name is the whole of the left side, so not in `a + b in [1, 2]`.
std::optional<Translation> membership(std::string_view before, Words rest) {
  constexpr std::array<std::string_view, 7> starts{"", "(", "and", "or", "not", "if", "else"};
  const bool negated = rest.size() > 1 && rest[1] == "not";
  const size_t start = negated ? 3 : 2;
  if (rest.size() <= start || rest[start - 1] != "in" || !expr::is_name(rest[0]) ||
      std::ranges::count(starts, before) == 0) {
    return std::nullopt;
  }
  const size_t bracket = rest[start] == "range" ? start + 1 : start;
  const size_t end = bracket + leading_group(rest.subspan(bracket)).size();
  std::vector<std::string> tests;
  for (const Choice& value : python_list(text_of(rest.subspan(start, end - start)))) {
    tests.push_back(fmt::format("{} == {}", rest[0], python_literal(value)));
  }
  if (tests.empty()) tests.emplace_back("False");
  return Translation{end, fmt::format("({}({}))", negated ? "not " : "", join(tests, " or "))};
}

Translation translate(std::string_view before, Words rest, const PythonNames& names) {
  if (auto found = problem_size(rest, names)) return *found;
  if (auto found = summary_of_values(rest, names)) return *found;
  if (auto found = membership(before, rest)) return *found;
  const Words word = rest.first(1);
  if (is_quoted(word[0])) throw untranslatable(word, "an expression takes numbers, and no text");
  if (word[0] == "in" || word[0] == "is" || word[0] == "for" || word[0] == "lambda") {
    throw untranslatable(word, "use comparisons, \"and\" and \"or\", or PARAMETER in [...]");
  }
  return {1, std::string(without_module(word[0]))};
}

}  // namespace

expr::Expression python_expression(std::string_view text, const PythonNames& names) {
  const std::vector<std::string_view> words = python_words(text);
  Rewriter result;
  for (size_t k = 0; k < words.size() && result.text().size() <= expr::max_length;) {
    const Words rest = Words(words).subspan(k);
    const Translation translation = translate(k > 0 ? words[k - 1] : "", rest, names);
    result.replace(rest.first(translation.length), translation.text);
    k += translation.length;
  }
  return expr::Expression::parse(result.text());
}

}  // namespace kerndock::tuning
