#pragma once

#include <span>
#include <string>
#include <vector>

namespace kerndock::pages {

/// One axis of a chart, with its range and its labelled ticks.
struct Axis {
  struct Tick {
    double value;
    std::string label;
  };

  std::string title;
  double low = 0;
  double high = 1;
  bool logarithmic = false;
  std::vector<Tick> ticks;

  /// Maps `low` to 0 and `high` to 1. A value beyond them stays at the edge.
  double fraction(double value) const;
};

/// Makes a linear axis that starts at zero and has round ticks.
Axis linear_axis(std::string title, std::span<const double> values);

/// Makes a logarithmic axis. The values must be above zero.
Axis log_axis(std::string title, std::span<const double> values);

/// Makes a logarithmic axis if the values differ enough to need one, and otherwise a linear one.
Axis fitting_axis(std::string title, std::span<const double> values);

/// Makes an axis on which label number k stands at k.
Axis category_axis(std::string title, const std::vector<std::string>& labels);

/// Formats a figure with three or four significant digits: "0.0123", "12.3", "4,360".
std::string figure_text(double value);
std::string count_text(double count);

}  // namespace kerndock::pages
