#include <algorithm>
#include <array>

#include "tuning/page/chart.hpp"
#include "tuning/page/page.hpp"
#include "tuning/page/parts.hpp"
#include "tuning/page/roofline.hpp"
#include "tuning/page/sweeps.hpp"
#include "tuning/wording.hpp"

namespace kerndock::tuning {
namespace {

constexpr size_t shown_digest = 10;

Html time_cell(const nlohmann::json& timing) {
  const auto ms = measure(timing, "ms");
  if (!ms) return html("–");
  const double spread =
      measure(timing, "high").value_or(*ms) - measure(timing, "low").value_or(*ms);
  return html("<span title=\"{} samples\">{} <small>±{:.1f}%</small></span>",
              plain_text(field(timing, "samples")), time_text(*ms), 50 * spread / *ms);
}

Html rate_cell(const nlohmann::json& timing, const std::string& key) {
  const auto rate = measure(timing, key);
  return html("{}", rate ? figure_text(*rate) : "–");
}

Html share_cell(const nlohmann::json& timing) {
  const auto share = measure(timing, "share");
  if (!share) return html("–");
  return html("{:.0f}%<span class=bar><i style=\"width: {:.0f}%\"></i></span>", 100 * *share,
              100 * std::min(*share, 1.0));
}

std::vector<Html> step_row(const nlohmann::json& set, const nlohmann::json& step) {
  const nlohmann::json& cold = field(step, "cold");
  const std::string build = plain_text(field(step, "build"));
  return {html("{} {}", plain_text(field(step, "name")), settings_chips(set)),
          time_cell(cold),
          time_cell(field(step, "warm")),
          rate_cell(cold, "gb_per_s"),
          rate_cell(cold, "gflop_per_s"),
          share_cell(cold),
          settings_chips(field(step, "config")),
          html("<small title=\"{}\">{}</small>", build, build.substr(0, shown_digest))};
}

/// The roofline's memory side alone, which has a place for steps that declare no FLOPs.
Html bandwidth_chart(const nlohmann::json& device, const std::vector<RooflinePoint>& points) {
  std::vector<std::string> names;
  std::vector<double> rates;
  std::vector<std::string> details;
  for (const RooflinePoint& point : points) {
    if (!point.bytes || !point.ms) continue;
    names.push_back(point.series);
    rates.push_back(*point.bytes / *point.ms / 1e6);
    details.push_back(point.detail);
  }
  if (names.empty()) return {};
  const std::vector<std::string> steps = distinct_labels(names);
  const auto ceiling = measure(device, "gb_per_s");
  const std::array extent{std::ranges::max(rates), ceiling.value_or(0)};
  Chart chart(category_axis("", steps), linear_axis(on_device("GB/s", device), extent));
  if (ceiling) {
    chart.line(
        std::array{ChartPoint{chart.x().low, *ceiling}, ChartPoint{chart.x().high, *ceiling}},
        "c7");
    chart.legend("c7", "the device's ceiling");
  }
  for (size_t k = 0; k < names.size(); ++k) {
    const auto x = static_cast<double>(std::ranges::find(steps, names[k]) - steps.begin());
    chart.dot({x, rates[k]}, "c0",
              fmt::format("{} {}: {} GB/s", names[k], details[k], figure_text(rates[k])));
  }
  chart.legend("c0", "a run, with a cold cache");
  return chart.figure("Bandwidth by step");
}

}  // namespace

std::string bench_page(const nlohmann::json& result) {
  const nlohmann::json& device = field(result, "device");
  std::vector<std::vector<Html>> rows;
  std::vector<RooflinePoint> points;
  for (const nlohmann::json& run : field(result, "runs")) {
    for (const nlohmann::json& step : field(run, "steps")) {
      rows.push_back(step_row(field(run, "set"), step));
      points.push_back({plain_text(field(step, "name")), settings_text(field(run, "set")),
                        measure(step, "bytes"), measure(step, "flops"),
                        measure(field(step, "cold"), "ms")});
    }
  }
  Html body = page_header("bench", result);
  body += html("<div class=\"charts\">{}{}</div>\n", roofline(device, points),
               bandwidth_chart(device, points));
  if (const Html charts = sweep_charts(result); !charts.empty()) {
    body += html("<h2>Sweeps</h2>\n{}", charts);
  }
  body += html(
      "<h2>Times</h2>\n<p>Medians, ± half the range between the quartiles. Rates are for a cold "
      "cache.</p>\n{}",
      table({{"Step"},
             {on_device("Cold", device), true},
             {on_device("Warm", device), true},
             {"GB/s", true},
             {"GFLOP/s", true},
             {"Of the ceiling", true},
             {"Configuration"},
             {"Build"}},
            rows));
  return whole_page(plain_text(field(result, "job")) + " · bench", body);
}

}  // namespace kerndock::tuning
