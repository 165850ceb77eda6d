#include "tuning/comparison.hpp"

#include <algorithm>
#include <cmath>

#include "platform/input_file.hpp"
#include "protocol/json_input.hpp"

namespace kerndock::tuning {
namespace {

using protocol::Change;

/// No time is known better than this. It covers the resolution of a GPU's events, and what two
/// processes differ by whatever their work is.
constexpr double least_error_ms = 0.0003;

/// One step in one run of a bench result.
struct StepInRun {
  const protocol::BenchRun* run;
  const protocol::BenchStep* step;
  /// How many earlier steps of the run have the same name.
  size_t occurrence;

  bool matches(const StepInRun& other) const {
    return step->name == other.step->name && run->set == other.run->set &&
           occurrence == other.occurrence;
  }
};

std::vector<StepInRun> steps_of(const protocol::BenchResult& result) {
  std::vector<StepInRun> steps;
  for (const protocol::BenchRun& run : result.runs) {
    std::map<std::string, size_t> seen;
    for (const protocol::BenchStep& step : run.steps) {
      steps.push_back({&run, &step, seen[step.name]});
      ++seen[step.name];
    }
  }
  return steps;
}

const StepInRun* find_match(const std::vector<StepInRun>& steps, const StepInRun& wanted) {
  const auto found =
      std::ranges::find_if(steps, [&](const StepInRun& step) { return wanted.matches(step); });
  return found != steps.end() ? &*found : nullptr;
}

protocol::BenchResult read_bench(const std::filesystem::path& file) {
  const std::string text = platform::read_file(file);
  return at(file.string(), [&] { return protocol::parse_bench_result(text); });
}

/// Gives a verdict only if it holds wherever within their errors the two medians really lie.
protocol::ComparedTime compare_times(const protocol::BenchTiming& before,
                                     const protocol::BenchTiming& after, double threshold) {
  const double base = std::max(before.ms, least_error_ms);
  const double change = (after.ms - before.ms) / base;
  const double error = std::max(std::hypot(before.error, after.error), least_error_ms) / base;
  Change verdict = Change::unclear;
  if (change - error > threshold) {
    verdict = Change::slower;
  } else if (change + error < -threshold) {
    verdict = Change::faster;
  } else if (std::abs(change) + error <= threshold) {
    verdict = Change::same;
  }
  return {before.ms, after.ms, change, error, verdict};
}

/// A clear change with one state of the cache decides, unless the other state contradicts it.
Change overall_change(Change cold, Change warm) {
  const bool is_slower = cold == Change::slower || warm == Change::slower;
  const bool is_faster = cold == Change::faster || warm == Change::faster;
  if (is_slower != is_faster) return is_slower ? Change::slower : Change::faster;
  return cold == warm ? cold : Change::unclear;
}

protocol::ComparedStep compare_step(const StepInRun& before, const StepInRun& after,
                                    double threshold) {
  const auto cold = compare_times(before.step->cold, after.step->cold, threshold);
  const auto warm = compare_times(before.step->warm, after.step->warm, threshold);
  protocol::ComparedStep compared{.name = after.step->name,
                                  .set = after.run->set,
                                  .verdict = overall_change(cold.verdict, warm.verdict),
                                  .cold = cold,
                                  .warm = warm};
  if (before.step->bytes != after.step->bytes) {
    compared.verdict = Change::unclear;
    compared.note = "its buffers have other sizes";
  }
  const bool new_is_wrong = !after.run->passed();
  if (new_is_wrong || !before.run->passed()) {
    const std::string& failure = (new_is_wrong ? after : before).run->failure;
    compared.note = fmt::format("the {} result failed{}", new_is_wrong ? "new" : "old",
                                failure.empty() ? " a check" : ": " + failure);
    if (compared.verdict != Change::slower) compared.verdict = Change::unclear;
  }
  return compared;
}

protocol::ComparedStep unmatched_step(const StepInRun& step, const char* note) {
  return {step.step->name, step.run->set, Change::unclear, note};
}

std::vector<protocol::ComparedStep> compare_steps(const std::vector<StepInRun>& before,
                                                  const std::vector<StepInRun>& after,
                                                  double threshold) {
  const auto has_match = [&](const StepInRun& step) { return find_match(before, step) != nullptr; };
  if (std::ranges::none_of(after, has_match)) {
    throw input_error(
        "the two results have no step in common; bench one job, with the same --set and --sweep");
  }
  std::vector<protocol::ComparedStep> steps;
  for (const StepInRun& step : after) {
    const StepInRun* earlier = find_match(before, step);
    steps.push_back(earlier != nullptr ? compare_step(*earlier, step, threshold)
                                       : unmatched_step(step, "only the new result has it"));
  }
  for (const StepInRun& step : before) {
    if (find_match(after, step) != nullptr) continue;
    steps.push_back(unmatched_step(step, "only the old result has it"));
  }
  return steps;
}

}  // namespace

protocol::Comparison compare_benches(const std::filesystem::path& old_file,
                                     const std::filesystem::path& new_file,
                                     const CompareOptions& options) {
  const protocol::BenchResult before = read_bench(old_file);
  const protocol::BenchResult after = read_bench(new_file);
  if (before.device.name != after.device.name && !options.any_device) {
    throw input_error(
        "{} was measured on {}, and {} on {}; give --any-device to compare them anyway",
        old_file.string(), before.device.name, new_file.string(), after.device.name);
  }
  return {.before = {old_file, before.device},
          .after = {new_file, after.device},
          .threshold = options.threshold,
          .steps = compare_steps(steps_of(before), steps_of(after), options.threshold),
          .new_result_failed =
              after.error || !std::ranges::all_of(after.runs, &protocol::BenchRun::passed)};
}

}  // namespace kerndock::tuning
