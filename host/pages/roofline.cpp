#include "pages/roofline.hpp"

#include <algorithm>
#include <array>

namespace kerndock::pages {
namespace {

struct Placed {
  const RooflinePoint* source;
  ChartPoint at;  // FLOP per byte, and GFLOP/s
};

Chart empty_roofline(const std::vector<Placed>& placed, const Roof& roof,
                     const PageDevice& device) {
  std::vector<double> intensities;
  std::vector<double> rates;
  for (const Placed& point : placed) {
    intensities.push_back(point.at.x);
    rates.push_back(point.at.y);
  }
  if (roof.is_known()) intensities.insert(intensities.end(), {roof.ridge() / 20, roof.ridge() * 5});
  const Axis x = log_axis("FLOP per byte", intensities);
  if (roof.is_known()) rates.insert(rates.end(), {roof.above(x.low).y, roof.gflop_per_s});
  Chart chart(x, log_axis(on_device("GFLOP/s", device), rates));
  if (roof.is_known()) {
    chart.line(std::array{roof.above(x.low), roof.above(roof.ridge()), roof.above(x.high)}, "c7");
    chart.legend("c7", "the device's ceilings");
  }
  return chart;
}

}  // namespace

Roof::Roof(const PageDevice& device) {
  if (!device) return;
  gb_per_s = plottable(device->gb_per_s).value_or(0);
  gflop_per_s = plottable(device->gflop_per_s).value_or(0);
}

ChartPoint Roof::above(double intensity) const {
  return {intensity, std::min(intensity * gb_per_s, gflop_per_s)};
}

Html roofline(const PageDevice& device, const std::vector<RooflinePoint>& points) {
  std::vector<Placed> placed;
  for (const RooflinePoint& point : points) {
    if (!point.bytes || !point.flops || !point.ms) continue;
    placed.push_back({&point, {*point.flops / *point.bytes, *point.flops / *point.ms / 1e6}});
  }
  const Roof roof(device);
  if (placed.empty() && !roof.is_known()) {
    return html(
        "<figure><figcaption>Roofline</figcaption><p>There is none to draw: no step declares "
        "FLOPs, and the ceilings are unknown.</p></figure>\n");
  }

  Chart chart = empty_roofline(placed, roof, device);
  std::vector<std::string> series;
  for (const auto& [source, at] : placed) {
    const size_t number = std::ranges::find(series, source->series) - series.begin();
    const std::string style = Chart::colour(number % (Chart::colour_count - 1));
    if (number == series.size()) {
      series.push_back(source->series);
      chart.legend(style, source->series);
    }
    chart.dot(at, style,
              fmt::format("{} {}: {} GFLOP/s", source->series, source->detail, figure_text(at.y)));
  }
  if (placed.size() < points.size()) chart.remark("A step that declares no FLOPs has no point.");
  return chart.figure("Roofline");
}

}  // namespace kerndock::pages
