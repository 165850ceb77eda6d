#pragma once

#include <span>
#include <vector>

#include "tuning/search/features.hpp"

// A Gaussian process over configurations. It uses only arithmetic that IEEE 754 fixes to the last
// bit, in a fixed order, so that a seed gives the same search everywhere.
namespace kerndock::tuning {

/// Configurations with their scores, which have mean 0 and variance 1. Higher is better.
struct Observations {
  std::vector<size_t> indexes;
  std::vector<float> scores;
};

/// The covariance of the process, which is a weight for how much each feature matters.
class Similarity {
 public:
  explicit Similarity(const job::Space& space);

  /// Takes a few steps towards the weights under which the observations are most likely.
  void learn(const Observations& observations);

  const Features& features() const { return features_; }

  /// Returns the weighted distance from one column of a table of features to every column.
  std::vector<float> distances(std::span<const float> table, size_t column) const;

 private:
  std::vector<double> likelihood_slopes(std::span<const float> table,
                                        std::span<const float> scores) const;

  Features features_;
  std::vector<double> priors_;
  std::vector<double> weights_;
};

/// The mean and variance that the process predicts for the scores of a list of configurations. Its
/// functions name a configuration by its position in that list.
class Posterior {
 public:
  Posterior(const Similarity& similarity, std::span<const size_t> indexes);

  void observe(size_t position, float score);

  /// Notes that a configuration will be measured. The variance shrinks around it and no mean moves,
  /// so the rest of the batch looks elsewhere.
  void expect(size_t position) { observe(position, means_[position]); }

  /// Returns the predicted score plus `exploration` standard deviations.
  float upper_confidence_bound(size_t position, float exploration) const;

 private:
  const Similarity& similarity_;
  std::vector<float> table_;
  std::vector<float> means_;
  std::vector<float> variances_;
  std::vector<std::vector<float>> factors_;  // one for each observation, of a Cholesky factor
};

}  // namespace kerndock::tuning
