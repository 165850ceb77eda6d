#pragma once

#include <optional>
#include <string>
#include <vector>

#include "pages/chart.hpp"
#include "pages/common.hpp"

namespace kerndock::pages {

/// A device's ceilings for bandwidth and arithmetic. On emu and in a replay they are unknown.
struct Roof {
  explicit Roof(const PageDevice& device);

  bool is_known() const { return gb_per_s > 0 && gflop_per_s > 0; }
  /// Returns the FLOP per byte at which the two ceilings meet.
  double ridge() const { return gflop_per_s / gb_per_s; }
  /// Returns the point of the roof at `intensity` FLOP per byte.
  ChartPoint above(double intensity) const;

  double gb_per_s = 0;
  double gflop_per_s = 0;
};

/// One timed step. Points of one series have one colour, and `detail` goes into the tooltip.
struct RooflinePoint {
  std::string series;
  std::string detail;
  std::optional<double> bytes;
  std::optional<double> flops;
  std::optional<double> ms;
};

/// Draws a roofline. Points that lack bytes, FLOPs or a time are left out, and the figure says so.
Html roofline(const PageDevice& device, const std::vector<RooflinePoint>& points);

}  // namespace kerndock::pages
