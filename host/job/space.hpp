#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/config.hpp"
#include "expr/evaluate.hpp"
#include "job/job.hpp"

// The search space of a tuned step. Its conditions are tested in order and stop at the first false
// one, so an earlier condition can guard the division in a later one. In a condition, a parameter
// whose value is a number is a variable, and any other name comes from the outer scope.
namespace kerndock::job {

/// A tuned parameter, and the values that it may take.
struct Parameter {
  std::string name;
  std::vector<Choice> values;
};

/// The index of one of a parameter's values.
using ValueIndex = uint16_t;
/// One point of a space, as the index of a value for each parameter.
using Configuration = std::span<const ValueIndex>;

inline constexpr size_t max_parameters = 100;
inline constexpr size_t max_values = 65'535;
inline constexpr size_t max_configurations = 4'000'000;

/// Turns the indexes into names and values.
Config config_of(const std::vector<Parameter>& parameters, Configuration configuration);

/// All the valid configurations, ordered so that the first parameter varies slowest. A space with
/// no parameters has one configuration, which is empty.
class Space {
 public:
  Space(std::vector<Parameter> parameters, const std::vector<Value>& conditions,
        const expr::Scope& outer);

  /// Takes a list of configurations, which may come in any order. A repeated one counts once.
  Space(std::vector<Parameter> parameters, std::vector<std::vector<ValueIndex>> configurations);

  const std::vector<Parameter>& parameters() const { return parameters_; }
  size_t size() const { return size_; }

  Configuration operator[](size_t index) const {
    return Configuration(rows_).subspan(index * parameters_.size(), parameters_.size());
  }

  Config config(size_t index) const { return config_of(parameters_, (*this)[index]); }
  std::optional<size_t> index_of(Configuration configuration) const;

 private:
  std::vector<Parameter> parameters_;
  std::vector<ValueIndex> rows_;
  size_t size_ = 0;
};

/// Returns the first configuration that a Space would have, without listing the rest.
std::optional<std::vector<ValueIndex>> first_valid(const std::vector<Parameter>& parameters,
                                                   const std::vector<Value>& conditions,
                                                   const expr::Scope& outer);

/// Returns the first condition that is false for `configuration`, or null if it is valid.
const Value* broken_condition(const std::vector<Parameter>& parameters,
                              const std::vector<Value>& conditions, const expr::Scope& outer,
                              Configuration configuration);

}  // namespace kerndock::job
