#include "tuning/exchange/t1_problem.hpp"

#include <algorithm>
#include <set>

#include "core/text.hpp"
#include "tuning/exchange/python_list.hpp"

namespace kerndock::tuning {
namespace {

std::vector<Choice> distinct_values(const job::Node& node) {
  std::vector<Choice> values;
  if (node.is_list()) {
    std::ranges::transform(node.items(), std::back_inserter(values), choice_of);
  } else {
    const std::string text = node.string();
    values = at(node.place(), [&] { return python_list(text); });
  }
  std::set<Choice> seen;
  std::erase_if(values, [&](const Choice& value) { return !seen.insert(value).second; });
  if (values.empty()) throw node.error("there are no values");
  return values;
}

/// Files write a default of 16 also as 16.0, "16" or [16].
bool is_default(const Choice& value, const job::Node& node) {
  const std::vector<job::Node> items = node.one_or_more();
  if (items.size() != 1 || items[0].is_list() || items[0].is_object() || items[0].is_null()) {
    return false;
  }
  return choice_text(choice_of(items[0])) == choice_text(value);
}

}  // namespace

T1Problem::T1Problem(const job::Node& root) {
  const job::Node space = root.get("ConfigurationSpace");
  for (const job::Node& node : space.get("TuningParameters").items()) add_parameter(node);
  if (const auto kernel = given(root, "KernelSpecification")) {
    std::vector<std::string> sizes;
    for (const job::Node& size : given_items(*kernel, "ProblemSize")) {
      sizes.push_back(expression(size).text());
    }
    names_.problem_size = sizes;
  }
  for (const job::Node& node : given_items(space, "Conditions")) {
    const job::Node text = node.get("Expression");
    conditions_.push_back({text.place(), expression(text)});
  }
}

void T1Problem::add_parameter(const job::Node& node) {
  if (parameters().size() == job::max_parameters) {
    throw node.error(fmt::format("there may be {} parameters", job::max_parameters));
  }
  job::Parameter parameter{node.get("Name").string(), distinct_values(node.get("Values"))};
  if (!expr::is_name(parameter.name)) {
    throw node.get("Name").expected("letters, digits and _, but neither i nor a keyword");
  }
  if (std::ranges::count(parameters(), parameter.name, &job::Parameter::name) > 0) {
    throw node.error(fmt::format("the parameter \"{}\" is repeated", parameter.name));
  }
  const auto wanted = given(node, "Default");
  const auto found = std::ranges::find_if(parameter.values, [&](const Choice& value) {
    return !wanted || parameter.values.size() == 1 || is_default(value, *wanted);
  });
  if (found != parameter.values.end()) {
    defaults_.push_back(static_cast<job::ValueIndex>(found - parameter.values.begin()));
  }
  names_.parameters.push_back(std::move(parameter));
}

std::optional<std::vector<job::ValueIndex>> T1Problem::defaults() const {
  if (defaults_.size() != parameters().size() ||
      job::broken_condition(parameters(), conditions_, NoNames(), defaults_) != nullptr) {
    return std::nullopt;
  }
  return defaults_;
}

expr::Expression T1Problem::expression(const job::Node& node) const {
  if (!node.is_text()) return node.value().expression;
  const std::string text = node.string();
  expr::Expression result = at(node.place(), [&] { return python_expression(text, names_); });
  std::vector<std::string> known = names_of(parameters());
  known.insert(known.end(), {"pi", "e", "inf", "nan"});
  for (const std::string& name : result.names()) {
    if (std::ranges::count(known, name) > 0) continue;
    throw node.error(unknown_name("parameter", name, names_of(parameters())));
  }
  return result;
}

std::string T1Problem::constant(const job::Node& node) const {
  const expr::Expression result = expression(node);
  for (const job::Parameter& parameter : parameters()) {
    if (!result.mentions(parameter.name)) continue;
    throw node.error(
        fmt::format("all candidates share a buffer, so it cannot depend on {0}; write max({0})",
                    parameter.name));
  }
  return result.text();
}

std::optional<job::Node> given(const job::Node& object, const std::string& key) {
  auto node = object.find(key);
  return node && !node->is_null() ? node : std::nullopt;
}

std::vector<job::Node> given_items(const job::Node& object, const std::string& key) {
  const auto node = given(object, key);
  return node ? node->one_or_more() : std::vector<job::Node>();
}

std::string as_whole(const std::string& expression) {
  return expression.find('/') != expression.npos ? "int(" + expression + ")" : expression;
}

Choice choice_of(const job::Node& node) {
  if (node.is_text()) return node.string();
  return node.number();
}

}  // namespace kerndock::tuning
