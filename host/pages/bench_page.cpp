#include <algorithm>
#include <array>

#include "pages/chart.hpp"
#include "pages/common.hpp"
#include "pages/pages.hpp"
#include "pages/roofline.hpp"
#include "pages/sweep_charts.hpp"
#include "pages/wording.hpp"

namespace kerndock::pages {
namespace {

constexpr size_t shown_digest = 10;

Html time_cell(const protocol::BenchTiming& timing) {
  if (!plottable(timing.ms)) return html("–");
  const double spread =
      plottable(timing.high).value_or(timing.ms) - plottable(timing.low).value_or(timing.ms);
  return html("<span title=\"{} samples\">{} <small>±{:.1f}%</small></span>", timing.samples,
              time_text(timing.ms), 50 * spread / timing.ms);
}

Html rate_cell(std::optional<double> rate) {
  return html("{}", plottable(rate) ? figure_text(*rate) : "–");
}

Html share_cell(std::optional<double> share) {
  if (!plottable(share)) return html("–");
  return html("{:.0f}%<span class=bar><i style=\"width: {:.0f}%\"></i></span>", 100 * *share,
              100 * std::min(*share, 1.0));
}

std::vector<Html> step_row(const protocol::Vars& set, const protocol::BenchStep& step) {
  return {html("{} {}", step.name, settings_chips(set)),
          time_cell(step.cold),
          time_cell(step.warm),
          rate_cell(step.cold.gb_per_s),
          rate_cell(step.cold.gflop_per_s),
          share_cell(step.cold.share),
          settings_chips(labels_of(step.config)),
          html("<small title=\"{}\">{}</small>", step.build, step.build.substr(0, shown_digest))};
}

/// Draws each step's bandwidth. Unlike the roofline, this chart has the steps that declare no
/// FLOPs.
Html bandwidth_chart(const PageDevice& device, const std::vector<RooflinePoint>& points) {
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
  const auto ceiling = plottable(Roof(device).gb_per_s);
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

std::string bench_page(const protocol::BenchResult& result) {
  const PageDevice device = result.device;
  std::vector<std::vector<Html>> rows;
  std::vector<RooflinePoint> points;
  for (const protocol::BenchRun& run : result.runs) {
    for (const protocol::BenchStep& step : run.steps) {
      rows.push_back(step_row(run.set, step));
      points.push_back({step.name, settings_text(run.set), plottable(step.bytes),
                        plottable(step.flops), plottable(step.cold.ms)});
    }
  }
  Html body = page_header("bench", result.job, device);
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
  return whole_page(result.job + " · bench", body);
}

}  // namespace kerndock::pages
