#include "tuning/search/features.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <numeric>

namespace kerndock::tuning {
namespace {

// The prior weights of the kinds of feature, which are scaled to a fixed total.
constexpr double switch_weight = 3;  // a parameter with two values, or with text
constexpr double identity_weight = 1;
constexpr double order_weight = 4;
constexpr double divisibility_weight = 1;
constexpr double products_weight = 3;  // shared among the products that one parameter is in
constexpr double total_weight = 3;

constexpr size_t most_factors = 8;

/// Empty if a value is text or not finite.
std::vector<double> numbers_of(const job::Parameter& parameter) {
  std::vector<double> numbers;
  for (const Choice& choice : parameter.values) {
    const auto* number = std::get_if<Number>(&choice);
    if (number == nullptr || !std::isfinite(to_double(*number))) return {};
    numbers.push_back(to_double(*number));
  }
  return numbers;
}

bool is_count(double number) {
  return number >= 1 && number < 1e15 && number == std::floor(number);
}

/// Within 0.01 of log2, and unlike the C library's the same everywhere.
float rough_log2(double number) {
  int exponent = 0;
  const double part = std::frexp(number, &exponent) * 2 - 1;
  return static_cast<float>(exponent - 1 + part + 0.346 * part * (1 - part));
}

template <class Function>
std::vector<float> mapped(const std::vector<double>& numbers, Function function) {
  std::vector<float> results(numbers.size());
  std::ranges::transform(numbers, results.begin(),
                         [&](double number) { return static_cast<float>(function(number)); });
  return results;
}

float range_of(const std::vector<float>& values) {
  return std::ranges::max(values) - std::ranges::min(values);
}

std::vector<float> divided(std::vector<float> values, float divisor) {
  for (float& value : values) value /= divisor > 0 ? divisor : 1;
  return values;
}

std::vector<float> ranks_of(std::vector<double> numbers) {
  const std::vector<double> given = numbers;
  std::ranges::sort(numbers);
  return mapped(given,
                [&](double x) { return std::ranges::lower_bound(numbers, x) - numbers.begin(); });
}

}  // namespace

Features::Features(const job::Space& space) : space_(space) {
  std::vector<Term> logarithms;
  for (size_t k = 0; k < space.parameters().size(); ++k) {
    std::vector<float> positions(space.parameters()[k].values.size());
    std::iota(positions.begin(), positions.end(), 0.0F);
    const std::vector<double> numbers = numbers_of(space.parameters()[k]);
    const bool ordered = numbers.size() > 2;
    add(ordered ? identity_weight : switch_weight, k, positions);
    const bool counts = numbers.size() > 1 && std::ranges::all_of(numbers, is_count);
    if (counts) logarithms.push_back({k, mapped(numbers, rough_log2)});
    if (!ordered) continue;
    const std::vector<float> scale = counts ? logarithms.back().by_value : ranks_of(numbers);
    add(order_weight, k, divided(scale, range_of(scale)));
    if (counts) add_divisibility(k);
  }
  add_products(logarithms);
}

void Features::add(double weight, size_t parameter, std::vector<float> by_value) {
  if (range_of(by_value) > 0) features_.push_back({weight, {{parameter, std::move(by_value)}}});
}

/// Hardware favours powers of two and their multiples.
void Features::add_divisibility(size_t parameter) {
  const std::vector<double> numbers = numbers_of(space_.parameters()[parameter]);
  const std::vector<float> powers =
      mapped(numbers, [](double x) { return std::has_single_bit(static_cast<uint64_t>(x)); });
  if (std::ranges::min(powers) == 1) return;
  add(divisibility_weight, parameter, powers);
  const std::vector<float> twos =
      mapped(numbers, [](double x) { return std::countr_zero(static_cast<uint64_t>(x)); });
  add(divisibility_weight, parameter, divided(twos, range_of(twos)));
}

/// What counts is often a product: the threads of a block, or the work of a thread.
void Features::add_products(const std::vector<Term>& logarithms) {
  const size_t count = std::min(logarithms.size(), most_factors);
  for (size_t a = 0; a < count; ++a) {
    for (size_t b = 0; b < a; ++b) {
      Feature feature{products_weight / static_cast<double>(count - 1),
                      {logarithms[a], logarithms[b]}};
      const float range = range_of(logarithms[a].by_value) + range_of(logarithms[b].by_value);
      for (Term& term : feature.terms) term.by_value = divided(term.by_value, range);
      features_.push_back(std::move(feature));
    }
  }
}

std::vector<double> Features::prior_weights() const {
  std::vector<double> weights(features_.size());
  std::ranges::transform(features_, weights.begin(), &Feature::weight);
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  for (double& weight : weights) weight *= total_weight / total;
  return weights;
}

std::vector<float> Features::table(std::span<const size_t> indexes) const {
  std::vector<float> table(features_.size() * indexes.size());
  for (size_t column = 0; column < indexes.size(); ++column) {
    const job::Configuration configuration = space_[indexes[column]];
    for (size_t row = 0; row < features_.size(); ++row) {
      for (const auto& [parameter, by_value] : features_[row].terms) {
        table[row * indexes.size() + column] += by_value[configuration[parameter]];
      }
    }
  }
  return table;
}

}  // namespace kerndock::tuning
