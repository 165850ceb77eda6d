#include "tuning/page/sweeps.hpp"

#include <algorithm>
#include <map>

#include "tuning/page/chart.hpp"
#include "tuning/page/parts.hpp"
#include "tuning/page/roofline.hpp"

namespace kerndock::tuning {
namespace {

constexpr size_t most_charted_steps = 24;
constexpr double usual_ridge = 10;  // FLOP per byte

/// One step in one run.
struct SweepSample {
  const nlohmann::json* set;
  const nlohmann::json* step;
};

struct Curve {
  std::string others;
  std::map<double, const nlohmann::json*> steps;  // by their place on the axis
};

class Sweep {
 public:
  Sweep(const std::vector<SweepSample>& samples, const std::string& var) {
    std::vector<std::string> labels;
    labels.reserve(samples.size());
    for (const SweepSample& sample : samples) labels.push_back(plain_text(field(*sample.set, var)));
    set_axis(var, distinct_labels(labels));
    for (size_t k = 0; k < samples.size(); ++k) {
      nlohmann::json others = *samples[k].set;
      others.erase(var);
      const double x = std::ranges::find(x_.ticks, labels[k], &Axis::Tick::label)->value;
      curve(settings_text(others)).steps[x] = samples[k].step;
    }
  }

  size_t value_count() const { return x_.ticks.size(); }
  bool is_numeric() const { return is_numeric_; }
  bool shows_every_run() const { return shown().size() == curves_.size(); }

  /// Empty if no run has that measure.
  Html figure(const std::string& key, const std::string& unit, const std::string& caption) const {
    std::vector<double> values;
    for (const Curve& each : shown()) {
      for (const char* cache : {"cold", "warm"}) {
        for (const ChartPoint& point : points(each, cache, key)) values.push_back(point.y);
      }
    }
    if (values.empty()) return {};
    Chart chart(x_, key == "ms" ? fitting_axis(unit, values) : linear_axis(unit, values));
    for (size_t k = 0; k < shown().size(); ++k) {
      draw(chart, curves_[k], "warm", key, Chart::colour(k) + " dashed");
      draw(chart, curves_[k], "cold", key, Chart::colour(k));
      if (curves_.size() > 1) chart.legend(Chart::colour(k), curves_[k].others);
    }
    chart.remark("solid: cold cache; dashed: warm");
    if (!shows_every_run()) {
      chart.remark(fmt::format("{} more curves are in the table", curves_.size() - shown().size()));
    }
    return chart.figure(caption + " by " + x_.title);
  }

 private:
  /// The ticks are the swept values themselves.
  void set_axis(const std::string& var, const std::vector<std::string>& labels) {
    x_ = category_axis(var, labels);
    std::vector<double> numbers;
    for (const std::string& label : labels) {
      const double number = numeric_value(label).value_or(-1);
      if (number < 0 || number > 1e30 || (number > 0 && number < 1e-30)) return;
      numbers.push_back(number);
    }
    x_ = fitting_axis(var, numbers);
    x_.ticks.clear();
    is_numeric_ = true;
    for (size_t k = 0; k < labels.size(); ++k) x_.ticks.push_back({numbers[k], labels[k]});
  }

  Curve& curve(const std::string& others) {
    const auto found = std::ranges::find(curves_, others, &Curve::others);
    return found != curves_.end() ? *found : curves_.emplace_back(Curve{others});
  }

  std::span<const Curve> shown() const {
    return std::span(curves_).first(std::min(curves_.size(), Chart::colour_count));
  }

  static std::vector<ChartPoint> points(const Curve& curve, const char* cache,
                                        const std::string& key) {
    std::vector<ChartPoint> found;
    for (const auto& [x, step] : curve.steps) {
      if (const auto y = measure(field(*step, cache), key)) found.push_back({x, *y});
    }
    return found;
  }

  static void draw(Chart& chart, const Curve& curve, const char* cache, const std::string& key,
                   const std::string& style) {
    const std::vector<ChartPoint> drawn = points(curve, cache, key);
    chart.line(drawn, style);
    for (const ChartPoint& point : drawn) {
      chart.dot(
          point, style,
          fmt::format("{} {}: {} {}", curve.others, cache, figure_text(point.y), chart.y().title));
    }
  }

  Axis x_;
  bool is_numeric_ = false;
  std::vector<Curve> curves_;
};

/// The var that makes the best curve comes first. Others that have few values, or text, are left
/// out if they can all be seen as its curves.
std::vector<Sweep> sweeps_to_show(const std::vector<SweepSample>& samples) {
  std::vector<Sweep> sweeps;
  for (const auto& var : samples[0].set->items()) sweeps.emplace_back(samples, var.key());
  std::erase_if(sweeps, [](const Sweep& sweep) { return sweep.value_count() < 2; });
  const auto merit = [](const Sweep& sweep) {
    return std::pair(sweep.is_numeric() && sweep.value_count() > 2, sweep.value_count());
  };
  std::ranges::stable_sort(sweeps, std::greater(), merit);
  if (!sweeps.empty() && sweeps[0].shows_every_run()) {
    while (sweeps.size() > 1 && !merit(sweeps.back()).first) sweeps.pop_back();
  }
  return sweeps;
}

Html step_charts(const std::vector<SweepSample>& samples, const nlohmann::json& device) {
  const Roof roof(device);
  const double ridge = roof.is_known() ? roof.ridge() : usual_ridge;
  const bool is_compute_bound = std::ranges::any_of(samples, [&](const SweepSample& sample) {
    return measure(*sample.step, "flops") > ridge * measure(*sample.step, "bytes").value_or(0);
  });
  Html charts;
  for (const Sweep& sweep : sweeps_to_show(samples)) {
    charts += sweep.figure("ms", on_device("ms", device), "Time");
    charts += is_compute_bound
                  ? sweep.figure("gflop_per_s", on_device("GFLOP/s", device), "Arithmetic")
                  : sweep.figure("gb_per_s", on_device("GB/s", device), "Bandwidth");
  }
  return charts;
}

}  // namespace

Html sweep_charts(const nlohmann::json& result) {
  std::vector<std::vector<SweepSample>> steps;  // by position, as names may repeat or be swept
  for (const nlohmann::json& run : field(result, "runs")) {
    const nlohmann::json& own = field(run, "steps");
    if (!field(run, "set").is_object()) continue;
    steps.resize(std::max(steps.size(), own.size()));
    for (size_t k = 0; k < own.size(); ++k) steps[k].push_back({&field(run, "set"), &own[k]});
  }
  Html sections;
  for (size_t k = 0; k < std::min(steps.size(), most_charted_steps); ++k) {
    const Html charts = step_charts(steps[k], field(result, "device"));
    if (charts.empty()) continue;
    sections += html("<h3>{}</h3>\n<div class=\"charts\">{}</div>\n",
                     plain_text(field(*steps[k][0].step, "name")), charts);
  }
  if (!sections.empty() && steps.size() > most_charted_steps) {
    sections += html("<p>The later steps are in the table.</p>\n");
  }
  return sections;
}

}  // namespace kerndock::tuning
