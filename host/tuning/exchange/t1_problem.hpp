#pragma once

#include <optional>
#include <string>
#include <vector>

#include "job/node.hpp"
#include "tuning/exchange/python_expression.hpp"

namespace kerndock::tuning {

/// A T1 file's parameters and conditions, and what its other expressions mean by them.
class T1Problem {
 public:
  explicit T1Problem(const job::Node& root);

  const std::vector<job::Parameter>& parameters() const { return names_.parameters; }
  const std::vector<job::Value>& conditions() const { return conditions_; }
  const std::vector<std::string>& problem_size() const { return names_.problem_size; }

  /// Returns the file's defaults if they make a valid configuration. In published files they often
  /// do not.
  std::optional<std::vector<job::ValueIndex>> defaults() const;

  /// Translates a number, or Python text that may use the parameters.
  expr::Expression expression(const job::Node& node) const;

  /// Translates a value for something that is made once, and so may not use the parameters.
  std::string constant(const job::Node& node) const;

 private:
  void add_parameter(const job::Node& node);

  PythonNames names_;
  std::vector<job::Value> conditions_;
  std::vector<job::ValueIndex> defaults_;  // of those parameters that have one among their values
};

/// These two look up a key, and treat null as missing, since T1 files write null for what they
/// leave out.
std::optional<job::Node> given(const job::Node& object, const std::string& key);
std::vector<job::Node> given_items(const job::Node& object, const std::string& key);

/// Cuts off the fraction that a `/` may leave in a size.
std::string as_whole(const std::string& expression);

/// Reads a parameter's value, which is a number or a text.
Choice choice_of(const job::Node& node);

}  // namespace kerndock::tuning
