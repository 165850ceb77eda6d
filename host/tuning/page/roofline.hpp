#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "tuning/page/chart.hpp"

namespace kerndock::tuning {

/// A device's ceilings, which emu and a replay lack.
struct Roof {
  explicit Roof(const nlohmann::json& device);

  bool is_known() const { return gb_per_s > 0 && gflop_per_s > 0; }
  /// The FLOP per byte at which the two meet.
  double ridge() const { return gflop_per_s / gb_per_s; }
  ChartPoint above(double intensity) const;

  double gb_per_s;
  double gflop_per_s;
};

struct RooflinePoint {
  std::string series;
  std::string detail;
  std::optional<double> bytes;
  std::optional<double> flops;
  std::optional<double> ms;
};

/// Points that lack a measure are left out, and the figure says so.
Html roofline(const nlohmann::json& device, const std::vector<RooflinePoint>& points);

}  // namespace kerndock::tuning
