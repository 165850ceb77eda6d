#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/config.hpp"
#include "expr/evaluate.hpp"
#include "job/job.hpp"

// What a tuner chooses among. Conditions are tested in order and stop at the first false one, so
// an earlier one guards a later one's division. In them a parameter's number is a variable, and
// any other name comes from the outer scope.
namespace kerndock::job {

struct Parameter {
  std::string name;
  std::vector<Choice> values;
};

/// For each parameter, the index of one of its values.
using ValueIndex = uint16_t;
using Configuration = std::span<const ValueIndex>;

inline constexpr size_t max_parameters = 100;
inline constexpr size_t max_values = 65'535;
inline constexpr size_t max_configurations = 4'000'000;

Config config_of(const std::vector<Parameter>& parameters, Configuration configuration);

/// The valid configurations, in the order in which the first parameter varies slowest. With no
/// parameters there is one, which is empty.
class Space {
 public:
  Space(std::vector<Parameter> parameters, const std::vector<Value>& conditions,
        const expr::Scope& outer);

  /// The list may come in any order, and a repeat in it counts once.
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

/// The first configuration of that Space, without listing the rest.
std::optional<std::vector<ValueIndex>> first_valid(const std::vector<Parameter>& parameters,
                                                   const std::vector<Value>& conditions,
                                                   const expr::Scope& outer);

/// The first condition that is false for `configuration`; null if it is valid.
const Value* broken_condition(const std::vector<Parameter>& parameters,
                              const std::vector<Value>& conditions, const expr::Scope& outer,
                              Configuration configuration);

}  // namespace kerndock::job
