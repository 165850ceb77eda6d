#pragma once

#include <span>
#include <vector>

#include "job/space.hpp"

namespace kerndock::tuning {

/// The ways in which two configurations can be alike. Each feature is a number, and their distance
/// in it is the difference, but at most 1. This class knows nothing of what the parameters mean.
class Features {
 public:
  explicit Features(const job::Space& space);

  size_t size() const { return features_.size(); }

  /// Returns how much each feature is expected to matter before anything has been measured.
  std::vector<double> prior_weights() const;

  /// Returns the features' values, in one row for each feature and one column for each of the
  /// indexes.
  std::vector<float> table(std::span<const size_t> indexes) const;

 private:
  struct Term {
    size_t parameter;
    std::vector<float> by_value;
  };
  struct Feature {
    double weight;
    std::vector<Term> terms;  // summed
  };

  void add(double weight, size_t parameter, std::vector<float> by_value);
  void add_divisibility(size_t parameter);
  void add_products(const std::vector<Term>& logarithms);

  const job::Space& space_;
  std::vector<Feature> features_;
};

}  // namespace kerndock::tuning
