#include <algorithm>
#include <map>
#include <span>

#include "tuning/page/axis.hpp"
#include "tuning/page/page.hpp"
#include "tuning/page/parts.hpp"
#include "tuning/page/roofline.hpp"
#include "tuning/page/trial_charts.hpp"
#include "tuning/wording.hpp"

namespace kerndock::tuning {
namespace {

constexpr size_t listed_fastest = 10;
constexpr size_t listed_failures_of_a_kind = 5;
constexpr size_t longest_listed_message = 600;

class TunedStep {
 public:
  TunedStep(const nlohmann::json& step, const nlohmann::json& device)
      : step_(step), device_(device), trials_(field(step, "trials")) {
    for (const nlohmann::json& trial : trials_) {
      const std::string outcome = plain_text(field(trial, "outcome"));
      if (outcome != "correct") failures_[outcome].push_back(&trial);
      if (const auto ms = trial_time(trial)) ranked_.emplace(*ms, &trial);
    }
    if (trials_.empty()) return;
    for (const auto& setting : field(trials_[0], "config").items()) {
      const auto differs = [&](const nlohmann::json& trial) {
        return field(field(trial, "config"), setting.key()) != setting.value();
      };
      if (std::ranges::any_of(trials_, differs)) varied_.push_back(setting.key());
    }
  }

  Html section() const {
    Html body = html("<h2>{}</h2>\n", plain_text(field(step_, "name")));
    body += settings_chips(field(field(step_, "best"), "config"));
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
    const auto best = measure(field(step_, "best"), "ms");
    const auto usual = measure(field(step_, "default"), "ms");
    Html row = tile(on_device("Best", device_), best ? time_text(*best) : "none",
                    best ? "" : "no candidate passed");
    if (usual) row += tile(on_device("Default", device_), time_text(*usual));
    if (best && usual)
      row += tile("Speed-up", figure_text(*usual / *best) + "×", "over the default");
    row += tile("Evaluated", count_text(measure(step_, "evaluated").value_or(0)),
                "of " + count_text(measure(step_, "space").value_or(0)));
    size_t failed = 0;
    for (const auto& [outcome, trials] : failures_) failed += trials.size();
    row += tile("Failed", count_text(static_cast<double>(failed)));
    return row;
  }

  Html charts() const {
    const std::string unit = on_device("ms", device_);
    std::vector<RooflinePoint> points;
    for (const char* key : {"default", "best"}) {
      const nlohmann::json& candidate = field(step_, key);
      if (candidate.is_null()) continue;
      points.push_back({key, settings_text(field(candidate, "config")), measure(step_, "bytes"),
                        measure(step_, "flops"), measure(candidate, "ms")});
    }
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
        rows.back().push_back(html("{}", plain_text(field(field(*trial, "config"), name))));
      }
    }
    return table(columns, rows);
  }

  Html failures() const {
    std::vector<std::vector<Html>> rows;
    for (const auto& [outcome, trials] : failures_) {
      const Html what = html("<span class=bad>{}</span>", outcome_text(outcome));
      const size_t listed = std::min(trials.size(), listed_failures_of_a_kind);
      for (const nlohmann::json* trial : std::span(trials).first(listed)) {
        const std::string message = plain_text(field(*trial, "message"));
        rows.push_back({what, settings_chips(varied_settings(*trial)),
                        html("<pre>{}{}</pre>", message.substr(0, longest_listed_message),
                             message.size() > longest_listed_message ? "…" : "")});
      }
      if (listed == trials.size()) continue;
      rows.push_back({what, html("<small>and {} more</small>", trials.size() - listed), {}});
    }
    return table({{"Outcome"}, {"Configuration"}, {"Message"}}, rows);
  }

  nlohmann::json varied_settings(const nlohmann::json& trial) const {
    const nlohmann::json& all = field(trial, "config");
    nlohmann::json settings;
    for (const std::string& name : varied_) settings[name] = field(all, name);
    return varied_.empty() ? all : settings;
  }

  const nlohmann::json& step_;
  const nlohmann::json& device_;
  const nlohmann::json& trials_;
  std::multimap<double, const nlohmann::json*> ranked_;
  std::map<std::string, std::vector<const nlohmann::json*>> failures_;  // by outcome
  std::vector<std::string> varied_;  // the parameters that had more than one value
};

}  // namespace

std::string tune_page(const nlohmann::json& result) {
  Html body = page_header("tune", result);
  for (const nlohmann::json& step : field(result, "steps")) {
    body += TunedStep(step, field(result, "device")).section();
  }
  return whole_page(plain_text(field(result, "job")) + " · tune", body);
}

}  // namespace kerndock::tuning
