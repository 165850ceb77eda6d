#include "tuning/search/surrogate.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace kerndock::tuning {
namespace {

constexpr float noise = 0.01F;  // the variance of a score that no feature explains
constexpr int learning_steps = 3;
constexpr double learning_rate = 0.25;
constexpr double prior_pull = 0.5;

float difference(float a, float b) { return std::min(std::abs(a - b), 1.0F); }

/// Falls off much as exp(-distance) does, with a longer tail.
float covariance(float distance) {
  const float base = 1 / (1 + distance / 4);
  return base * base * (base * base);
}

float covariance_slope(float distance) { return -covariance(distance) / (1 + distance / 4); }

template <class T>
void add_scaled(std::vector<T>& sum, T factor, const std::vector<T>& terms) {
  for (size_t k = 0; k < sum.size(); ++k) sum[k] += factor * terms[k];
}

/// Gauss-Jordan in place, which needs no pivoting on a covariance matrix.
void invert(std::vector<std::vector<double>>& matrix) {
  for (size_t k = 0; k < matrix.size(); ++k) {
    const double scale = 1 / std::exchange(matrix[k][k], 1);
    for (double& entry : matrix[k]) entry *= scale;
    for (size_t row = 0; row < matrix.size(); ++row) {
      if (row != k) add_scaled(matrix[row], -std::exchange(matrix[row][k], 0), matrix[k]);
    }
  }
}

}  // namespace

Similarity::Similarity(const job::Space& space)
    : features_(space), priors_(features_.prior_weights()), weights_(priors_) {}

std::vector<float> Similarity::distances(std::span<const float> table, size_t column) const {
  std::vector<float> sums(table.size() / weights_.size());
  for (size_t feature = 0; feature < weights_.size(); ++feature) {
    const float* row = &table[feature * sums.size()];
    const float own = row[column];
    const auto weight = static_cast<float>(weights_[feature]);
    for (size_t k = 0; k < sums.size(); ++k) sums[k] += weight * difference(row[k], own);
  }
  return sums;
}

/// Of the logarithm of the marginal likelihood, by each weight.
std::vector<double> Similarity::likelihood_slopes(std::span<const float> table,
                                                  std::span<const float> scores) const {
  const size_t count = scores.size();
  std::vector<std::vector<float>> apart(count);
  std::vector inverse(count, std::vector<double>(count));
  for (size_t a = 0; a < count; ++a) {
    apart[a] = distances(table, a);
    std::ranges::transform(apart[a], inverse[a].begin(), covariance);
    inverse[a][a] += noise;
  }
  invert(inverse);
  std::vector<double> pulls(count);
  for (size_t a = 0; a < count; ++a) add_scaled<double>(pulls, scores[a], inverse[a]);
  double variance = 1e-9;
  for (size_t a = 0; a < count; ++a) variance += pulls[a] * scores[a] / static_cast<double>(count);

  std::vector<double> slopes(weights_.size());
  for (size_t a = 0; a < count; ++a) {
    for (size_t b = 0; b < a; ++b) {
      const double by_distance =
          (pulls[a] * pulls[b] / variance - inverse[a][b]) * covariance_slope(apart[a][b]);
      for (size_t k = 0; k < slopes.size(); ++k) {
        slopes[k] += by_distance * difference(table[k * count + a], table[k * count + b]);
      }
    }
  }
  return slopes;
}

void Similarity::learn(const Observations& observations) {
  const std::vector<float> table = features_.table(observations.indexes);
  for (int step = 0; step < learning_steps; ++step) {
    const std::vector<double> slopes = likelihood_slopes(table, observations.scores);
    for (size_t k = 0; k < weights_.size(); ++k) {
      // Weights change by factors, and are drawn to their priors much as by a log-normal law.
      const double root = std::sqrt(std::sqrt(weights_[k] / priors_[k]));
      const double push = slopes[k] * weights_[k] - prior_pull * 2 * (root - 1 / root);
      const double factor = 1 + std::min(learning_rate * std::abs(push), 0.5);
      weights_[k] = push > 0 ? weights_[k] * factor : weights_[k] / factor;
    }
  }
}

Posterior::Posterior(const Similarity& similarity, std::span<const size_t> indexes)
    : similarity_(similarity),
      table_(similarity.features().table(indexes)),
      means_(indexes.size()),
      variances_(indexes.size(), 1) {}

void Posterior::observe(size_t position, float score) {
  std::vector<float> factor = similarity_.distances(table_, position);
  for (float& entry : factor) entry = covariance(entry);
  for (const std::vector<float>& earlier : factors_)
    add_scaled(factor, -earlier[position], earlier);
  const float scale = 1 / std::sqrt(std::max(variances_[position], 0.0F) + noise);
  const float surprise = (score - means_[position]) * scale;
  for (size_t k = 0; k < factor.size(); ++k) {
    factor[k] *= scale;
    means_[k] += factor[k] * surprise;
    variances_[k] -= factor[k] * factor[k];
  }
  factors_.push_back(std::move(factor));
}

float Posterior::upper_confidence_bound(size_t position, float exploration) const {
  return means_[position] + exploration * std::sqrt(std::max(variances_[position], 0.0F));
}

}  // namespace kerndock::tuning
