#pragma once

#include <string>
#include <vector>

#include "host/expr/names.hpp"
#include "job/space.hpp"

namespace kerndock::test {

/// Returns a parameter with the values from `first` to `last`.
inline job::Parameter counting(std::string name, int64_t first, int64_t last) {
  job::Parameter parameter{std::move(name)};
  for (int64_t value = first; value <= last; ++value) parameter.values.emplace_back(Number(value));
  return parameter;
}

inline std::vector<job::Value> conditions(const std::vector<std::string>& texts) {
  std::vector<job::Value> values;
  values.reserve(texts.size());
  for (const std::string& text : texts) {
    values.push_back(
        {"where[" + std::to_string(values.size()) + "]", expr::Expression::parse(text)});
  }
  return values;
}

inline job::Space space_of(std::vector<job::Parameter> parameters,
                           const std::vector<std::string>& where = {}) {
  return {std::move(parameters), conditions(where), Names()};
}

/// Describes each configuration, as "a=1, b=2".
inline std::vector<std::string> listing(const job::Space& space) {
  std::vector<std::string> lines;
  lines.reserve(space.size());
  for (size_t k = 0; k < space.size(); ++k) lines.push_back(describe_config(space.config(k)));
  return lines;
}

}  // namespace kerndock::test
