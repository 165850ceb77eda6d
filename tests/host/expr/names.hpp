#pragma once

#include <map>

#include "expr/evaluate.hpp"

namespace kerndock::test {

/// A scope that holds what it is given.
class Names : public expr::Scope {
 public:
  Names(std::initializer_list<std::pair<const std::string, expr::Binding>> bindings = {})
      : bindings_(bindings) {}

  std::optional<expr::Binding> find(std::string_view name) const override {
    const auto found = bindings_.find(name);
    return found != bindings_.end() ? std::optional(found->second) : std::nullopt;
  }

  std::vector<std::string> names() const override {
    std::vector<std::string> names;
    names.reserve(bindings_.size());
    for (const auto& binding : bindings_) names.push_back(binding.first);
    return names;
  }

 private:
  std::map<std::string, expr::Binding, std::less<>> bindings_;
};

inline Number value_of(std::string_view text, const expr::Scope& scope = Names()) {
  return evaluate(expr::Expression::parse(text), scope);
}

/// A callable, for fails_with.
inline auto evaluating(std::string text, const Names& scope = {}) {
  return [text = std::move(text), scope] { value_of(text, scope); };
}

}  // namespace kerndock::test
