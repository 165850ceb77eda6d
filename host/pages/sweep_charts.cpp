#include "pages/sweep_charts.hpp"

#include <algorithm>
#include <map>

#include "pages/chart.hpp"
#include "pages/common.hpp"
#include "pages/roofline.hpp"

namespace kerndock::pages {
namespace {

constexpr size_t most_charted_steps = 24;
constexpr double usual_ridge = 10;  // FLOP per byte

/// One step in one run.
struct SweepSample {
  const protocol::Vars* set;
  const protocol::BenchStep* step;
};

/// The quantity on a chart's vertical axis.
enum class Quantity : uint8_t { time, bandwidth, arithmetic };

std::optional<double> value_of(Quantity quantity, const protocol::BenchTiming& timing) {
  if (quantity == Quantity::time) return plottable(timing.ms);
  return quantity == Quantity::bandwidth ? plottable(timing.gb_per_s)
                                         : plottable(timing.gflop_per_s);
}

/// The runs in which the other vars have the same values.
struct Curve {
  std::string others;                                  // those values, as text
  std::map<double, const protocol::BenchStep*> steps;  // by their place on the axis
};

/// The curves of one step against one swept var.
class Sweep {
 public:
  Sweep(const std::vector<SweepSample>& samples, const std::string& var) {
    std::vector<std::string> labels;
    labels.reserve(samples.size());
    for (const SweepSample& sample : samples) labels.push_back(sample.set->at(var));
    set_axis(var, distinct_labels(labels));
    for (size_t k = 0; k < samples.size(); ++k) {
      protocol::Vars others = *samples[k].set;
      others.erase(var);
      const double x = std::ranges::find(x_.ticks, labels[k], &Axis::Tick::label)->value;
      curve(settings_text(others)).steps[x] = samples[k].step;
    }
  }

  size_t value_count() const { return x_.ticks.size(); }
  bool is_numeric() const { return is_numeric_; }
  bool shows_every_run() const { return shown().size() == curves_.size(); }

  /// Draws the curves. The markup is empty if no run has that quantity.
  Html figure(Quantity quantity, const std::string& unit, const std::string& caption) const {
    std::vector<double> values;
    for (const Curve& each : shown()) {
      for (const bool is_warm : {false, true}) {
        for (const ChartPoint& point : points(each, is_warm, quantity)) values.push_back(point.y);
      }
    }
    if (values.empty()) return {};
    Chart chart(
        x_, quantity == Quantity::time ? fitting_axis(unit, values) : linear_axis(unit, values));
    for (size_t k = 0; k < shown().size(); ++k) {
      draw(chart, curves_[k], /*is_warm=*/true, quantity, Chart::colour(k) + " dashed");
      draw(chart, curves_[k], /*is_warm=*/false, quantity, Chart::colour(k));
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

  static std::vector<ChartPoint> points(const Curve& curve, bool is_warm, Quantity quantity) {
    std::vector<ChartPoint> found;
    for (const auto& [x, step] : curve.steps) {
      if (const auto y = value_of(quantity, is_warm ? step->warm : step->cold))
        found.push_back({x, *y});
    }
    return found;
  }

  static void draw(Chart& chart, const Curve& curve, bool is_warm, Quantity quantity,
                   const std::string& style) {
    const std::vector<ChartPoint> drawn = points(curve, is_warm, quantity);
    const char* cache = is_warm ? "warm" : "cold";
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
  sweeps.reserve(samples[0].set->size());
  for (const auto& [var, value] : *samples[0].set) sweeps.emplace_back(samples, var);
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

Html step_charts(const std::vector<SweepSample>& samples, const PageDevice& device) {
  const Roof roof(device);
  const double ridge = roof.is_known() ? roof.ridge() : usual_ridge;
  const bool is_compute_bound = std::ranges::any_of(samples, [&](const SweepSample& sample) {
    return plottable(sample.step->flops) > ridge * plottable(sample.step->bytes).value_or(0);
  });
  Html charts;
  for (const Sweep& sweep : sweeps_to_show(samples)) {
    charts += sweep.figure(Quantity::time, on_device("ms", device), "Time");
    charts += is_compute_bound
                  ? sweep.figure(Quantity::arithmetic, on_device("GFLOP/s", device), "Arithmetic")
                  : sweep.figure(Quantity::bandwidth, on_device("GB/s", device), "Bandwidth");
  }
  return charts;
}

}  // namespace

Html sweep_charts(const protocol::BenchResult& result) {
  std::vector<std::vector<SweepSample>> steps;  // by position, as names may repeat or be swept
  for (const protocol::BenchRun& run : result.runs) {
    steps.resize(std::max(steps.size(), run.steps.size()));
    for (size_t k = 0; k < run.steps.size(); ++k) steps[k].push_back({&run.set, &run.steps[k]});
  }
  Html sections;
  for (size_t k = 0; k < std::min(steps.size(), most_charted_steps); ++k) {
    const Html charts = step_charts(steps[k], result.device);
    if (charts.empty()) continue;
    sections +=
        html("<h3>{}</h3>\n<div class=\"charts\">{}</div>\n", steps[k][0].step->name, charts);
  }
  if (!sections.empty() && steps.size() > most_charted_steps) {
    sections += html("<p>The later steps are in the table.</p>\n");
  }
  return sections;
}

}  // namespace kerndock::pages
