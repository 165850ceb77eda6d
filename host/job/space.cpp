#include "job/space.hpp"

#include <algorithm>
#include <functional>
#include <set>

#include "core/error.hpp"

namespace kerndock::job {
namespace {

// The search for valid configurations gives up after some seconds' work, counted in steps so that
// every machine refuses the same spaces.
constexpr size_t most_walking_steps = 400'000'000;
constexpr size_t steps_of_an_evaluation = 150;
constexpr size_t most_remembered_verdicts = size_t{1} << 24;

void check_parameters(const std::vector<Parameter>& parameters) {
  if (parameters.size() > max_parameters) {
    throw input_error("there are {} parameters, and the limit is {}", parameters.size(),
                      max_parameters);
  }
  std::set<std::string_view> names;
  for (const auto& [name, values] : parameters) {
    if (!names.insert(name).second) throw input_error("the parameter \"{}\" is repeated", name);
    if (values.empty() || values.size() > max_values) {
      throw input_error("the parameter \"{}\" has {} values; give it 1 to {}", name, values.size(),
                        max_values);
    }
    std::set<Choice> seen;
    for (const Choice& value : values) {
      if (seen.insert(value).second) continue;
      throw input_error("the parameter \"{}\" has the value {} twice", name, choice_text(value));
    }
  }
}

Error too_many_configurations() {
  return input_error(
      "there are more than {} valid configurations, which is the limit; drop values or add "
      "conditions",
      max_configurations);
}

class ConfigurationScope final : public expr::Scope {
 public:
  ConfigurationScope(const std::vector<Parameter>& parameters, Configuration configuration,
                     const expr::Scope& outer)
      : parameters_(parameters), configuration_(configuration), outer_(outer) {}

  std::optional<expr::Binding> find(std::string_view name) const override {
    const auto found = std::ranges::find(parameters_, name, &Parameter::name);
    if (found == parameters_.end()) return outer_.find(name);
    const Choice& choice = found->values[configuration_[found - parameters_.begin()]];
    if (const auto* number = std::get_if<Number>(&choice)) return *number;
    throw input_error("the parameter \"{}\" is text, and a condition takes only numbers", name);
  }

  std::vector<std::string> names() const override {
    std::vector<std::string> names = outer_.names();
    for (const Parameter& parameter : parameters_) names.push_back(parameter.name);
    return names;
  }

  bool holds(const Value& condition) const {
    return expr::truth(expr::evaluate(condition.expression, *this));
  }

 private:
  const std::vector<Parameter>& parameters_;
  Configuration configuration_;
  const expr::Scope& outer_;
};

/// Goes through the valid configurations by a depth-first search, choosing one parameter at each
/// level. A condition is tested as soon as its own parameters are chosen, and its verdict is
/// remembered for each combination of them. With the parameters A, B and C, the condition "A * B <=
/// 1024" is tested before C is chosen, so a failure rules out all the values of C at once.
class ConfigurationWalker {
 public:
  /// Receives each valid configuration. Returning false ends the search.
  using Visit = std::function<bool(Configuration)>;

  ConfigurationWalker(const std::vector<Parameter>& parameters,
                      const std::vector<Value>& conditions, const expr::Scope& outer, Visit visit)
      : parameters_(parameters),
        conditions_(conditions),
        outer_(outer),
        visit_(std::move(visit)),
        chosen_(parameters.size()),
        tests_(parameters.size() + 1) {
    check_parameters(parameters);
    for (size_t k = 0; k < conditions.size(); ++k) add_test(k);
  }

  void run() { descend(0, conditions_.size()); }

 private:
  enum class Verdict : uint8_t { unknown, holds, fails, error };

  struct Test {
    size_t condition;
    std::vector<size_t> uses;
    std::vector<Verdict> verdicts;  // empty if there are too many to keep
  };

  void add_test(size_t condition) {
    Test test{condition};
    size_t combinations = 1;
    for (size_t k = 0; k < parameters_.size(); ++k) {
      if (!conditions_[condition].expression.mentions(parameters_[k].name)) continue;
      test.uses.push_back(k);
      combinations = std::min(combinations * parameters_[k].values.size(), verdicts_left_ + 1);
    }
    if (combinations <= verdicts_left_) test.verdicts.resize(combinations);
    verdicts_left_ -= test.verdicts.size();
    const size_t depth = test.uses.empty() ? 0 : test.uses.back() + 1;
    tests_[depth].push_back(std::move(test));
  }

  Verdict evaluate(const Test& test) {
    spend(steps_of_an_evaluation);
    try {
      const ConfigurationScope scope(parameters_, chosen_, outer_);
      return scope.holds(conditions_[test.condition]) ? Verdict::holds : Verdict::fails;
    } catch (const Error&) {
      return Verdict::error;
    }
  }

  Verdict verdict(Test& test) {
    if (test.verdicts.empty()) return evaluate(test);
    size_t key = 0;
    for (const size_t k : test.uses) key = key * parameters_[k].values.size() + chosen_[k];
    if (test.verdicts[key] == Verdict::unknown) test.verdicts[key] = evaluate(test);
    return test.verdicts[key];
  }

  /// Chooses the parameters from `depth` on. `first_error` is the index of the first condition that
  /// cannot be evaluated for the choices so far, or the number of conditions. That error counts
  /// only if all the conditions before it hold, and some of those may wait for later parameters.
  bool descend(size_t depth, size_t first_error) {
    spend(1 + tests_[depth].size());
    for (Test& test : tests_[depth]) {
      if (test.condition >= first_error) break;
      const Verdict found = verdict(test);
      if (found == Verdict::fails) return true;
      if (found == Verdict::error) first_error = test.condition;
    }
    if (depth == parameters_.size()) {
      const bool valid = first_error == conditions_.size() ||
                         broken_condition(parameters_, conditions_, outer_, chosen_) == nullptr;
      return !valid || visit_(chosen_);
    }
    for (size_t value = 0; value < parameters_[depth].values.size(); ++value) {
      chosen_[depth] = static_cast<ValueIndex>(value);
      if (!descend(depth + 1, first_error)) return false;
    }
    return true;
  }

  void spend(size_t steps) {
    steps_ += steps;
    if (steps_ <= most_walking_steps) return;
    throw input_error(
        "there are too many combinations to test against the conditions; drop values, or split a "
        "condition into several with fewer parameters each");
  }

  const std::vector<Parameter>& parameters_;
  const std::vector<Value>& conditions_;
  const expr::Scope& outer_;
  Visit visit_;
  std::vector<ValueIndex> chosen_;
  std::vector<std::vector<Test>> tests_;  // by how many parameters must be chosen first
  size_t verdicts_left_ = most_remembered_verdicts;
  size_t steps_ = 0;
};

}  // namespace

Config config_of(const std::vector<Parameter>& parameters, Configuration configuration) {
  Config config;
  for (size_t k = 0; k < parameters.size(); ++k)
    config[parameters[k].name] = parameters[k].values[configuration[k]];
  return config;
}

Space::Space(std::vector<Parameter> parameters, const std::vector<Value>& conditions,
             const expr::Scope& outer)
    : parameters_(std::move(parameters)) {
  ConfigurationWalker(parameters_, conditions, outer, [&](Configuration configuration) {
    ++size_;
    if (size_ > max_configurations) throw too_many_configurations();
    rows_.insert(rows_.end(), configuration.begin(), configuration.end());
    return true;
  }).run();
}

Space::Space(std::vector<Parameter> parameters, std::vector<std::vector<ValueIndex>> configurations)
    : parameters_(std::move(parameters)) {
  check_parameters(parameters_);
  std::ranges::sort(configurations);
  configurations.erase(std::ranges::unique(configurations).begin(), configurations.end());
  size_ = configurations.size();
  if (size_ > max_configurations) throw too_many_configurations();
  for (const auto& row : configurations) rows_.insert(rows_.end(), row.begin(), row.end());
}

std::optional<size_t> Space::index_of(Configuration configuration) const {
  size_t low = 0;
  for (size_t high = size_; low < high;) {
    const size_t middle = (low + high) / 2;
    if (std::ranges::lexicographical_compare((*this)[middle], configuration)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  if (low == size_ || !std::ranges::equal((*this)[low], configuration)) return std::nullopt;
  return low;
}

std::optional<std::vector<ValueIndex>> first_valid(const std::vector<Parameter>& parameters,
                                                   const std::vector<Value>& conditions,
                                                   const expr::Scope& outer) {
  std::optional<std::vector<ValueIndex>> first;
  ConfigurationWalker(parameters, conditions, outer, [&](Configuration configuration) {
    first.emplace(configuration.begin(), configuration.end());
    return false;
  }).run();
  return first;
}

const Value* broken_condition(const std::vector<Parameter>& parameters,
                              const std::vector<Value>& conditions, const expr::Scope& outer,
                              Configuration configuration) {
  const ConfigurationScope scope(parameters, configuration, outer);
  for (const Value& condition : conditions) {
    const auto place = fmt::format("{}, with {}", condition.place,
                                   describe_config(config_of(parameters, configuration)));
    if (!at(place, [&] { return scope.holds(condition); })) return &condition;
  }
  return nullptr;
}

}  // namespace kerndock::job
