#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <span>

#include "pages/axis.hpp"
#include "pages/common.hpp"
#include "pages/pages.hpp"
#include "pages/roofline.hpp"
#include "pages/wording.hpp"

namespace kerndock::pages {
namespace {

constexpr size_t listed_fastest = 10;
constexpr size_t listed_failures_of_a_kind = 5;
constexpr size_t longest_listed_message = 600;
constexpr size_t most_marked_values = 40;

/// A trial, with its configuration spelled out.
struct ShownTrial {
  protocol::Vars settings;
  /// A trial that failed has no time here, even if it was timed.
  std::optional<double> ms;
  const protocol::Trial* trial;
};

Axis trial_time_axis(const std::vector<ShownTrial>& trials, const std::string& unit) {
  std::vector<double> times;
  for (const ShownTrial& trial : trials) {
    if (trial.ms) times.push_back(*trial.ms);
  }
  return fitting_axis(unit, times);
}

/// Spreads the dots of one value evenly to both sides.
double scatter(size_t number) {
  return 0.5 * (std::fmod(0.5 + static_cast<double>(number) * 0.618034, 1) - 0.5);
}

/// Draws every time in the order of evaluation, and the best so far. Some trial must have a time.
Html progress_chart(const std::vector<ShownTrial>& trials, const std::string& unit) {
  Axis x = linear_axis("evaluation", std::array{static_cast<double>(trials.size())});
  std::erase_if(x.ticks,
                [](const Axis::Tick& tick) { return tick.value != std::floor(tick.value); });
  Chart chart(x, trial_time_axis(trials, unit));
  std::vector<ChartPoint> timed;
  std::vector<ChartPoint> failed;
  std::vector<ChartPoint> best;
  for (size_t k = 0; k < trials.size(); ++k) {
    const auto ms = trials[k].ms;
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

/// Draws the times at each value of a parameter, and marks the best at each value.
Html parameter_chart(const std::vector<ShownTrial>& trials, const std::string& parameter,
                     const std::string& unit) {
  std::vector<std::string> labels;
  std::map<std::string, std::vector<double>> times;
  for (const ShownTrial& trial : trials) {
    labels.push_back(trial.settings.at(parameter));
    if (trial.ms) times[labels.back()].push_back(*trial.ms);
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
  if (labels.size() > most_marked_values) return chart.figure(parameter);
  for (const ChartPoint& point : best) {
    const std::string& label = labels[static_cast<size_t>(point.x)];
    chart.dot(point, "c1", fmt::format("{}={}: {} at best", parameter, label, time_text(point.y)));
  }
  return chart.figure(parameter);
}

/// The part of the page that is about one step.
class StepSection {
 public:
  StepSection(const protocol::TunedStep& step, const PageDevice& device)
      : step_(step), device_(device) {
    for (const protocol::Trial& trial : step.trials) {
      const bool is_correct = trial.outcome == protocol::Outcome::correct;
      trials_.push_back(
          {settings_of(trial), is_correct ? plottable(trial.ms) : std::nullopt, &trial});
    }
    for (const ShownTrial& shown : trials_) {
      const protocol::Outcome outcome = shown.trial->outcome;
      if (outcome != protocol::Outcome::correct) failures_[outcome_name(outcome)].push_back(&shown);
      if (shown.ms) ranked_.emplace(*shown.ms, &shown);
    }
    if (trials_.empty()) return;
    for (const auto& setting : trials_[0].settings) {
      const auto differs = [&](const ShownTrial& trial) {
        return trial.settings.at(setting.first) != setting.second;
      };
      if (std::ranges::any_of(trials_, differs)) varied_.push_back(setting.first);
    }
  }

  Html render() const {
    Html body = html("<h2>{}</h2>\n", step_.name);
    if (step_.best) body += settings_chips(settings_of(*step_.best));
    body += html("<div class=tiles>{}</div>\n", tiles());
    if (!ranked_.empty()) {
      body += charts();
      body += html("<h3>The fastest, as timed during the search</h3>\n{}", fastest());
    }
    if (!failures_.empty()) body += html("<h3>Failures</h3>\n{}", failures());
    return body;
  }

 private:
  Html tiles() const {
    // A time of zero stands for a candidate that is missing.
    const double best = step_.best ? plottable(step_.best->ms).value_or(0) : 0;
    const double usual = step_.by_default ? plottable(step_.by_default->ms).value_or(0) : 0;
    Html row = best > 0 ? tile(on_device("Best", device_), time_text(best))
                        : tile(on_device("Best", device_), "none", "no candidate passed");
    if (usual > 0) row += tile(on_device("Default", device_), time_text(usual));
    if (best > 0 && usual > 0) {
      row += tile("Speed-up", figure_text(usual / best) + "×", "over the default");
    }
    row += tile("Evaluated", count_text(static_cast<double>(trials_.size())),
                "of " + count_text(static_cast<double>(step_.space.size())));
    size_t failed = 0;
    for (const auto& [outcome, trials] : failures_) failed += trials.size();
    row += tile("Failed", count_text(static_cast<double>(failed)));
    return row;
  }

  Html charts() const {
    const std::string unit = on_device("ms", device_);
    std::vector<RooflinePoint> points;
    const auto add_point = [&](const char* series, const protocol::Trial& trial) {
      points.push_back({series, settings_text(settings_of(trial)), plottable(step_.bytes),
                        plottable(step_.flops), plottable(trial.ms)});
    };
    if (step_.by_default) add_point("default", *step_.by_default);
    if (step_.best) add_point("best", *step_.best);
    Html all = html("<div class=\"charts\">{}{}</div>\n", progress_chart(trials_, unit),
                    roofline(device_, points));
    if (varied_.empty()) return all;
    Html small;
    for (const std::string& name : varied_) small += parameter_chart(trials_, name, unit);
    all += html(
        "<h3>Time by parameter</h3>\n<p>Each faint dot is a candidate; the best at each value is "
        "marked.</p>\n<div class=\"charts small\">{}</div>\n",
        small);
    return all;
  }

  Html fastest() const {
    std::vector<TableColumn> columns{{on_device("Time", device_), true}, {"Slower by", true}};
    for (const std::string& name : varied_) columns.push_back({name, true});
    std::vector<std::vector<Html>> rows;
    for (const auto& [ms, trial] : ranked_) {
      if (rows.size() == listed_fastest) break;
      const double slower = 100 * (ms / ranked_.begin()->first - 1);
      rows.push_back({html("{}", time_text(ms)), html("{:.1f}%", slower)});
      for (const std::string& name : varied_) {
        rows.back().push_back(html("{}", trial->settings.at(name)));
      }
    }
    return table(columns, rows);
  }

  Html failures() const {
    std::vector<std::vector<Html>> rows;
    for (const auto& [outcome, trials] : failures_) {
      const Html what = html("<span class=bad>{}</span>", outcome_text(trials[0]->trial->outcome));
      const size_t listed = std::min(trials.size(), listed_failures_of_a_kind);
      for (const ShownTrial* shown : std::span(trials).first(listed)) {
        const std::string& message = shown->trial->message;
        rows.push_back({what, settings_chips(varied_settings(*shown)),
                        html("<pre>{}{}</pre>", message.substr(0, longest_listed_message),
                             message.size() > longest_listed_message ? "…" : "")});
      }
      if (listed == trials.size()) continue;
      rows.push_back({what, html("<small>and {} more</small>", trials.size() - listed), {}});
    }
    return table({{"Outcome"}, {"Configuration"}, {"Message"}}, rows);
  }

  protocol::Vars settings_of(const protocol::Trial& trial) const {
    return labels_of(step_.config(trial));
  }

  protocol::Vars varied_settings(const ShownTrial& trial) const {
    if (varied_.empty()) return trial.settings;
    protocol::Vars settings;
    for (const std::string& name : varied_) settings[name] = trial.settings.at(name);
    return settings;
  }

  const protocol::TunedStep& step_;
  const PageDevice& device_;
  std::vector<ShownTrial> trials_;
  std::multimap<double, const ShownTrial*> ranked_;
  std::map<std::string_view, std::vector<const ShownTrial*>> failures_;  // by the outcome's name
  std::vector<std::string> varied_;  // the parameters that had more than one value
};

}  // namespace

std::string tune_page(const protocol::TuneResult& result) {
  Html body = page_header("tune", result.job, result.device);
  for (const protocol::TunedStep& step : result.steps) {
    body += StepSection(step, result.device).render();
  }
  return whole_page(result.job + " · tune", body);
}

}  // namespace kerndock::pages
