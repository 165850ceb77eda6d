#include "tuning/page/trial_charts.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "tuning/page/chart.hpp"
#include "tuning/page/parts.hpp"
#include "tuning/wording.hpp"

namespace kerndock::tuning {
namespace {

constexpr size_t most_marked_values = 40;

Axis trial_time_axis(const nlohmann::json& trials, const std::string& unit) {
  std::vector<double> times;
  for (const nlohmann::json& trial : trials) {
    if (const auto ms = trial_time(trial)) times.push_back(*ms);
  }
  return fitting_axis(unit, times);
}

/// Spreads the dots of one value evenly to both sides.
double scatter(size_t number) {
  return 0.5 * (std::fmod(0.5 + static_cast<double>(number) * 0.618034, 1) - 0.5);
}

}  // namespace

std::optional<double> trial_time(const nlohmann::json& trial) {
  return field(trial, "outcome") == "correct" ? measure(trial, "ms") : std::nullopt;
}

Html progress_chart(const nlohmann::json& trials, const std::string& unit) {
  Axis x = linear_axis("evaluation", std::array{static_cast<double>(trials.size())});
  std::erase_if(x.ticks,
                [](const Axis::Tick& tick) { return tick.value != std::floor(tick.value); });
  Chart chart(x, trial_time_axis(trials, unit));
  std::vector<ChartPoint> timed;
  std::vector<ChartPoint> failed;
  std::vector<ChartPoint> best;
  for (size_t k = 0; k < trials.size(); ++k) {
    const auto ms = trial_time(trials[k]);
    const ChartPoint point{static_cast<double>(k + 1), ms.value_or(chart.y().high)};
    (ms ? timed : failed).push_back(point);
    if (!ms || (!best.empty() && best.back().y <= point.y)) continue;
    if (!best.empty()) best.push_back({point.x, best.back().y});
    best.push_back(point);
  }
  const ChartPoint winner = best.back();
  best.push_back({static_cast<double>(trials.size()), winner.y});
  chart.cloud(timed, "c0");
  chart.cloud(failed, "bad");
  chart.line(best, "c1");
  chart.dot(winner, "c1", fmt::format("evaluation {}: {}", winner.x, time_text(winner.y)));
  chart.legend("c0", "a candidate");
  chart.legend("c1", "the best so far");
  if (!failed.empty()) chart.legend("bad", "failed (along the top)");
  return chart.figure("The search");
}

Html parameter_chart(const nlohmann::json& trials, const std::string& parameter,
                     const std::string& unit) {
  std::vector<std::string> labels;
  std::map<std::string, std::vector<double>> times;
  for (const nlohmann::json& trial : trials) {
    labels.push_back(plain_text(field(field(trial, "config"), parameter)));
    if (const auto ms = trial_time(trial)) times[labels.back()].push_back(*ms);
  }
  labels = distinct_labels(labels);
  Chart chart(category_axis("", labels), trial_time_axis(trials, unit), Chart::Size::small);
  std::vector<ChartPoint> all;
  std::vector<ChartPoint> best;
  for (const auto& [x, label] : chart.x().ticks) {
    const std::vector<double>& own = times[label];
    for (size_t k = 0; k < own.size(); ++k) all.push_back({x + scatter(k), own[k]});
    if (!own.empty()) best.push_back({x, std::ranges::min(own)});
  }
  chart.cloud(all, "c0");
  if (numeric_value(labels.front()) || labels.size() > most_marked_values) chart.line(best, "c1");
  for (const ChartPoint& point :
       labels.size() <= most_marked_values ? best : std::vector<ChartPoint>()) {
    const std::string& label = labels[static_cast<size_t>(point.x)];
    chart.dot(point, "c1", fmt::format("{}={}: {} at best", parameter, label, time_text(point.y)));
  }
  return chart.figure(parameter);
}

}  // namespace kerndock::tuning
