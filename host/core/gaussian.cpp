#include "core/gaussian.hpp"

#include <array>
#include <bit>
#include <cmath>
#include <numbers>

namespace kerndock {
namespace {

/// 1, 1/3, 1/5, ...: atanh(x) / x as a series in x^2.
constexpr auto atanh_series = [] {
  std::array<double, 10> terms{};
  for (size_t k = 0; k < terms.size(); ++k) terms[k] = 1 / (2.0 * k + 1);
  return terms;
}();

/// 1, -1/3!, 1/5!, ...: sin(x) / x as a series in x^2.
constexpr auto sine_series = [] {
  std::array<double, 8> terms{1};
  for (size_t k = 1; k < terms.size(); ++k) terms[k] = -terms[k - 1] / (2.0 * k * (2.0 * k + 1));
  return terms;
}();

template <size_t Count>
double sum(const std::array<double, Count>& terms, double x) {
  double total = terms.back();
  for (size_t k = Count - 1; k-- > 0;) total = total * x + terms[k];
  return total;
}

/// Of a positive number, split into a power of two and a factor between sqrt(1/2) and sqrt(2).
double logarithm(double x) {
  constexpr auto root_half = std::bit_cast<int64_t>(std::numbers::sqrt2 / 2);
  const int64_t exponent = (std::bit_cast<int64_t>(x) - root_half) >> 52;
  const auto factor = std::bit_cast<double>(std::bit_cast<int64_t>(x) - (exponent << 52));
  const double ratio = (factor - 1) / (factor + 1);
  return static_cast<double>(exponent) * std::numbers::ln2 +
         2 * ratio * sum(atanh_series, ratio * ratio);
}

}  // namespace

void to_gaussians(const uint64_t* words, size_t pairs, double* normals) {
  for (size_t k = 0; k < 2 * pairs; k += 2) {
    const double above_zero = static_cast<double>((words[k] >> 11) + 1) * 0x1p-53;
    const double radius = std::sqrt(0 - 2 * logarithm(above_zero));
    // The top bits give an angle within an eighth of a turn, and the lowest two add quarter turns.
    const double angle = static_cast<double>(static_cast<int64_t>(words[k + 1]) >> 11) *
                         (0x1p-54 * std::numbers::pi);
    const double sine = angle * sum(sine_series, angle * angle);
    const double cosine = std::sqrt(1 - sine * sine);
    const std::array sines{sine, cosine, -sine, -cosine};
    normals[k] = radius * sines[(words[k + 1] + 1) % 4];
    normals[k + 1] = radius * sines[words[k + 1] % 4];
  }
}

}  // namespace kerndock
