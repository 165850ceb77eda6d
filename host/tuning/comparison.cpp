#include "tuning/comparison.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "core/text.hpp"
#include "job/json_text.hpp"
#include "job/node.hpp"
#include "platform/input_file.hpp"

namespace kerndock::tuning {
namespace {

constexpr std::array cache_states{"cold", "warm"};

/// What a GPU's events resolve, and what two processes differ by whatever the work.
constexpr double least_error_ms = 0.0003;

struct Measured {
  double ms;
  double error;
};

struct BenchedStep {
  std::string name;
  std::map<std::string, std::string> set;
  size_t occurrence;  // among its run's steps of that name
  double bytes;
  std::array<Measured, cache_states.size()> times;
  bool is_wrong;  // its run failed a check

  bool matches(const BenchedStep& other) const {
    return name == other.name && set == other.set && occurrence == other.occurrence;
  }
};

struct BenchFile {
  std::string device;
  std::string driver;
  bool is_emulated;
  std::vector<BenchedStep> steps;
};

Measured read_time(const job::Node& node) {
  const Measured time{to_double(node.get("ms").number()), to_double(node.get("error").number())};
  if (!(time.ms >= 0 && time.error >= 0)) throw node.error("a time cannot be negative");
  return time;
}

void read_run(const job::Node& run, std::vector<BenchedStep>& steps) {
  std::map<std::string, std::string> set;
  for (const auto& [name, value] : run.get("set").members()) set[name] = value.string();
  const auto checks = run.find("checks");
  const bool is_wrong = checks && std::ranges::any_of(checks->items(), [](const job::Node& check) {
                          return !check.get("passed").flag();
                        });
  std::map<std::string, size_t> seen;
  for (const job::Node& step : run.get("steps").items()) {
    const std::string name = step.get("name").string();
    steps.push_back({name,
                     set,
                     seen[name]++,
                     to_double(step.get("bytes").number()),
                     {read_time(step.get(cache_states[0])), read_time(step.get(cache_states[1]))},
                     is_wrong});
  }
}

BenchFile read_bench(const std::filesystem::path& file) {
  const std::string text = platform::read_file(file);
  return at(file.string(), [&] {
    const engine::Json json = job::parse_json(text);
    if (!json.is_object() || !json.contains("kind") || json["kind"] != "bench") {
      throw input_error(
          "this is no result of bench; make one with `kerndock bench JOB --out FILE`");
    }
    const job::Node root(json, "");
    if (to_double(root.get("version").number()) != 1) {
      throw input_error("it is from a later version of Kerndock; update this one");
    }
    const job::Node device = root.get("device");
    BenchFile bench{device.get("name").string(), device.get("driver").string(),
                    device.get("kind").string() == "emu"};
    for (const job::Node& run : root.get("runs").items()) read_run(run, bench.steps);
    return bench;
  });
}

/// A verdict holds wherever within their errors the two medians really lie.
engine::Json judge_time(Measured before, Measured after, double threshold) {
  const double base = std::max(before.ms, least_error_ms);
  const double change = (after.ms - before.ms) / base;
  const double error = std::max(std::hypot(before.error, after.error), least_error_ms) / base;
  const char* verdict = change - error > threshold              ? "slower"
                        : change + error < -threshold           ? "faster"
                        : std::abs(change) + error <= threshold ? "same"
                                                                : "unclear";
  return {{"old_ms", before.ms},
          {"new_ms", after.ms},
          {"change", change},
          {"error", error},
          {"verdict", verdict}};
}

engine::Json judge_step(const BenchedStep& before, const BenchedStep& after, double threshold) {
  engine::Json json{{"name", after.name}, {"set", after.set}};
  std::set<std::string> verdicts;
  for (size_t state = 0; state < cache_states.size(); ++state) {
    json[cache_states.at(state)] =
        judge_time(before.times.at(state), after.times.at(state), threshold);
    verdicts.insert(json[cache_states.at(state)]["verdict"].get<std::string>());
  }
  if (before.bytes != after.bytes) {
    json.update({{"verdict", "unclear"}, {"note", "its buffers have other sizes"}});
  } else if (verdicts.contains("slower") != verdicts.contains("faster")) {
    json["verdict"] = verdicts.contains("slower") ? "slower" : "faster";
  } else {
    json["verdict"] = verdicts.size() == 1 ? *verdicts.begin() : "unclear";
  }
  if (before.is_wrong || after.is_wrong) {
    json["note"] = fmt::format("the {} result failed a check", after.is_wrong ? "new" : "old");
    if (json["verdict"] != "slower") json["verdict"] = "unclear";
  }
  return json;
}

engine::Json judge_steps(const BenchFile& before, const BenchFile& after, double threshold) {
  const auto in = [](const BenchFile& file, const BenchedStep& step) {
    const auto found =
        std::ranges::find_if(file.steps, [&](const auto& other) { return step.matches(other); });
    return found != file.steps.end() ? &*found : nullptr;
  };
  const auto alone = [](const BenchedStep& step, const char* note) {
    return engine::Json{
        {"name", step.name}, {"set", step.set}, {"verdict", "unclear"}, {"note", note}};
  };
  if (std::ranges::none_of(after.steps, [&](const auto& step) { return in(before, step); })) {
    throw input_error(
        "the two results have no step in common; bench one job, with the same --set and --sweep");
  }
  engine::Json steps = engine::Json::array();
  for (const BenchedStep& step : after.steps) {
    const BenchedStep* earlier = in(before, step);
    steps.push_back(earlier != nullptr ? judge_step(*earlier, step, threshold)
                                       : alone(step, "only the new result has it"));
  }
  for (const BenchedStep& step : before.steps) {
    if (in(after, step) == nullptr) steps.push_back(alone(step, "only the old result has it"));
  }
  return steps;
}

}  // namespace

engine::Json compare_benches(const std::filesystem::path& old_file,
                             const std::filesystem::path& new_file, const CompareOptions& options) {
  const BenchFile before = read_bench(old_file);
  const BenchFile after = read_bench(new_file);
  if (before.device != after.device && !options.any_device) {
    throw input_error(
        "{} was measured on {}, and {} on {}; give --any-device to compare them anyway",
        old_file.string(), before.device, new_file.string(), after.device);
  }
  const engine::Json steps = judge_steps(before, after, options.threshold);
  const bool regressed = std::ranges::any_of(
      steps, [](const engine::Json& step) { return step["verdict"] == "slower"; });
  const auto side = [](const std::filesystem::path& file, const BenchFile& bench) {
    return engine::Json{{"file", file},
                        {"device", bench.device},
                        {"kind", bench.is_emulated ? "emu" : "cuda"},
                        {"driver", bench.driver}};
  };
  return {{"version", 1},
          {"kind", "compare"},
          {"status", regressed ? "failed" : "passed"},
          {"exit_status", regressed ? 1 : 0},
          {"old", side(old_file, before)},
          {"new", side(new_file, after)},
          {"threshold", options.threshold},
          {"steps", steps}};
}

}  // namespace kerndock::tuning
