#include "cases/form.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cases/operands.hpp"
#include "cases/pattern.hpp"
#include "cases/scaffold.hpp"
#include "core/text.hpp"

namespace kerndock::differential {
namespace {

/// Takes `mark` and the word after it from the front of `text`; empty if the mark is not there.
std::string take_word(std::string_view& text, char mark) {
  if (!text.starts_with(mark)) return "";
  const size_t end =
      std::min(text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789", 1), text.size());
  const std::string word(text.substr(1, end - 1));
  text.remove_prefix(end);
  return word;
}

bool has_any(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::any_of(words.begin(), words.end(),
                     [&](std::string_view word) { return text.find(word) != text.npos; });
}

/// Turns each mark into a column and its register, and returns the operands' domains.
std::vector<std::string> bind_columns(Case& test, std::string_view text,
                                      const Tolerance& tolerance) {
  const bool signed_zero = !has_any(text, {".sat.", ".relu.", "mma."});
  const bool may_flush = has_any(text, {".ftz."}) &&
                         has_any(text, {"mul.", "fma.", "mad.", "div.", "rcp.", ".f32.f64"});
  std::vector<std::string> domains;
  for (size_t at = text.find_first_of("<>"); at != text.npos; at = text.find_first_of("<>")) {
    test.excerpt += text.substr(0, at);
    text.remove_prefix(at);
    const bool is_operand = text.front() == '<';
    const Type& type = type_named(take_word(text, text.front()));
    const std::string domain = take_word(text, '/');
    const std::string count = take_word(text, '*');
    std::vector<Column>& columns = is_operand ? test.operands : test.results;
    for (int left = count.empty() ? 1 : std::stoi(count); left > 0; --left) {
      const std::string name = fmt::format("{}{}", is_operand ? "in" : "out", columns.size());
      columns.push_back({name, &type, tolerance, signed_zero, may_flush});
      if (is_operand) domains.push_back(domain);
      test.excerpt += fmt::format("%{}{}", name, left > 1 ? ", " : "");
    }
  }
  test.excerpt += fmt::format("{};", text);
  return domains;
}

Case make_case(std::string_view text, const Form& form, Target target) {
  Case test;
  test.target = target;
  const size_t named = text.find(" # ");
  test.name = text.substr(0, named != text.npos ? named : text.find(' '));
  if (named != text.npos) text.remove_prefix(named + 3);
  const std::vector<std::string> domains = bind_columns(test, text, form.tolerance);

  const uint32_t default_rows = test.operands.size() > 1 ? 512 : 256;
  const uint32_t rows = form.rows != 0 ? form.rows : default_rows;
  test.block.x = std::min(rows, 128U);
  test.grid.x = rows / test.block.x;
  Random random(test.name);
  fill_input(test, random, domains);
  wrap_in_kernel(test, replace_each(test.excerpt, "; ", ";\n"));
  return test;
}

}  // namespace

void add_cases(Cases& cases, const Form& form, Target target) {
  for (const std::string& text : expand(form.pattern)) {
    cases.push_back(make_case(text, form, target));
  }
}

Cases cases_of(std::initializer_list<Form> forms, Target target) {
  Cases cases;
  for (const Form& form : forms) add_cases(cases, form, target);
  return cases;
}

}  // namespace kerndock::differential
