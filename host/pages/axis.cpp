#include "pages/axis.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace kerndock::pages {
namespace {

constexpr double ratio_that_needs_logarithms = 8;

std::string tick_text(double value) {
  if (value >= 1e6 && value < 1e15) {
    const int thousands = static_cast<int>(std::log10(value * 1.0001)) / 3;
    return fmt::format("{:g}{}", value / std::pow(1000, thousands),
                       "MGT"[std::min(thousands, 4) - 2]);
  }
  return value >= 1000 ? count_text(value) : fmt::format("{:g}", value);
}

}  // namespace

double Axis::fraction(double value) const {
  const double part =
      logarithmic ? std::log(value / low) / std::log(high / low) : (value - low) / (high - low);
  return part > 0 ? std::min(part, 1.0) : 0;
}

Axis linear_axis(std::string title, std::span<const double> values) {
  const double most = values.empty() ? 0 : std::ranges::max(values);
  Axis axis{std::move(title), 0, most > 0 ? most * 1.05 : 1};
  double step = std::pow(10, std::floor(std::log10(axis.high / 6)));
  for (const double factor : {2.0, 2.5, 2.0}) {
    if (axis.high / step > 6) step *= factor;
  }
  for (int k = 0; k * step <= axis.high; ++k) axis.ticks.push_back({k * step, tick_text(k * step)});
  return axis;
}

Axis log_axis(std::string title, std::span<const double> values) {
  const auto [least, most] = std::ranges::minmax(values);
  const double margin = std::max(std::pow(most / least, 0.05), std::sqrt(4 * least / most));
  Axis axis{std::move(title), least / margin, most * margin, true};
  const double decades = std::log10(axis.high / axis.low);
  const int stride = 1 + static_cast<int>(decades / 8);
  for (auto power = static_cast<int>(std::floor(std::log10(axis.low)));
       power <= std::log10(axis.high); power += stride) {
    for (const int digit : {1, 2, 5}) {
      const double value = digit * std::pow(10, power);
      if (value < axis.low || value > axis.high || (digit > 1 && decades > 3)) continue;
      axis.ticks.push_back({value, tick_text(value)});
    }
  }
  return axis;
}

Axis fitting_axis(std::string title, std::span<const double> values) {
  const bool wide =
      !values.empty() && std::ranges::min(values) > 0 &&
      std::ranges::max(values) > ratio_that_needs_logarithms * std::ranges::min(values);
  return wide ? log_axis(std::move(title), values) : linear_axis(std::move(title), values);
}

Axis category_axis(std::string title, const std::vector<std::string>& labels) {
  Axis axis{std::move(title), -0.5, static_cast<double>(labels.size()) - 0.5};
  for (const std::string& label : labels) {
    axis.ticks.push_back({static_cast<double>(axis.ticks.size()), label});
  }
  return axis;
}

std::string figure_text(double value) {
  if (value >= 99.95) return count_text(value);
  return value > 0 ? fmt::format("{:#.3g}", value) : "0";
}

std::string count_text(double count) {
  std::string digits = fmt::format("{:.0f}", count);
  for (size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, ",");
  return digits;
}

}  // namespace kerndock::pages
