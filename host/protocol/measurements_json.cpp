#include "protocol/json_output.hpp"
#include "protocol/json_parts.hpp"

// The public JSON of `bench`, `compare` and `tune`.
namespace kerndock::protocol {
namespace {

const char* kind_name(const MeasuredDevice& device) { return device.is_emulated ? "emu" : "cuda"; }

Json measured_device_json(const MeasuredDevice& device) {
  return {{"id", device.id},
          {"name", device.name},
          {"kind", kind_name(device)},
          {"driver", device.driver},
          {"gb_per_s", or_null(device.gb_per_s)},
          {"gflop_per_s", or_null(device.gflop_per_s)}};
}

Json timing_json(const BenchTiming& timing) {
  return {{"ms", timing.ms},
          {"low", timing.low},
          {"high", timing.high},
          {"error", timing.error},
          {"stable", timing.is_stable},
          {"samples", timing.samples},
          {"gb_per_s", timing.gb_per_s},
          {"gflop_per_s", or_null(timing.gflop_per_s)},
          {"share", or_null(timing.share)},
          {"bound", timing.share ? Json(timing.bound()) : Json()}};
}

Json bench_step_json(const BenchStep& step) {
  return {{"name", step.name},
          {"place", step.place},
          {"build", step.build},
          {"config", config_json(step.config)},
          {"tuned", step.is_tuned},
          {"bytes", step.bytes},
          {"flops", or_null(step.flops)},
          {"cold", timing_json(step.cold)},
          {"warm", timing_json(step.warm)}};
}

Json bench_run_json(const BenchRun& run) {
  Json json{
      {"set", run.set}, {"steps", Json::array()}, {"checks", array_json(run.checks, check_json)}};
  for (const BenchStep& step : run.steps) {
    Json entry = bench_step_json(step);
    if (!step.members.empty()) entry["steps"] = step.members;
    json[step.members.empty() ? "steps" : "fused"].push_back(std::move(entry));
  }
  if (!run.failure.empty()) json["failure"] = run.failure;
  return json;
}

Json compared_time_json(const ComparedTime& time) {
  return {{"old_ms", time.old_ms},
          {"new_ms", time.new_ms},
          {"change", time.change},
          {"error", time.error},
          {"verdict", change_name(time.verdict)}};
}

Json compared_step_json(const ComparedStep& step) {
  Json json{{"name", step.name}, {"set", step.set}, {"verdict", change_name(step.verdict)}};
  if (!step.note.empty()) json["note"] = step.note;
  if (step.cold) json["cold"] = compared_time_json(*step.cold);
  if (step.warm) json["warm"] = compared_time_json(*step.warm);
  return json;
}

Json compared_file_json(const ComparedFile& side) {
  return {{"file", side.file},
          {"device", side.device.name},
          {"kind", kind_name(side.device)},
          {"driver", side.device.driver}};
}

Json timed_config(const TunedStep& step, const std::optional<Trial>& trial) {
  if (!trial) return nullptr;
  return {{"config", config_json(step.config(*trial))}, {"ms", or_null(trial->ms)}};
}

Json tuned_step_json(const TunedStep& step) {
  Json json{{"name", step.name},
            {"space", step.space.size()},
            {"evaluated", step.trials.size()},
            {"bytes", or_null(step.bytes)},
            {"flops", or_null(step.flops)},
            {"default", timed_config(step, step.by_default)},
            {"best", timed_config(step, step.best)},
            {"trials", Json::array()}};
  if (!step.place.empty()) {
    json.update({{"place", step.place}, {"build", step.build}, {"resumed", step.resumed}});
  }
  if (!step.set.empty()) json["set"] = step.set;
  if (!step.file.empty()) json["file"] = step.file;
  if (!step.unverifiable.empty()) json["unverifiable"] = step.unverifiable;
  if (step.optimum_ms) json["optimum_ms"] = *step.optimum_ms;
  for (const Trial& trial : step.trials) {
    json["trials"].push_back({{"config", config_json(step.config(trial))},
                              {"outcome", outcome_name(trial.outcome)},
                              {"ms", or_null(trial.ms)},
                              {"message", trial.message}});
  }
  return json;
}

/// The best of several steps has the sum of their times, and each parameter under its step's place.
Json best_of_all(const std::vector<TunedStep>& steps) {
  if (steps.size() == 1) return timed_config(steps[0], steps[0].best);
  Config config;
  double ms = 0;
  for (const TunedStep& step : steps) {
    if (!step.best) return nullptr;
    ms += step.best->ms.value_or(0);
    for (const auto& [name, value] : step.config(*step.best))
      config[step.place + "." + name] = value;
  }
  return {{"config", config_json(config)}, {"ms", ms}};
}

}  // namespace

std::string to_json(const BenchResult& result) {
  Json json{{"kind", "bench"},
            {"exit_status", result.exit_status},
            {"job", result.job},
            {"device", measured_device_json(result.device)},
            {"runs", array_json(result.runs, bench_run_json)}};
  if (result.error) json["error"] = error_object(*result.error);
  return to_line(with_status(result.exit_status, std::move(json)));
}

std::string to_json(const Comparison& comparison) {
  const int status = comparison.exit_status();
  return to_line(
      with_status(status, {{"kind", "compare"},
                           {"exit_status", status},
                           {"old", compared_file_json(comparison.before)},
                           {"new", compared_file_json(comparison.after)},
                           {"threshold", comparison.threshold},
                           {"steps", array_json(comparison.steps, compared_step_json)}}));
}

std::string to_json(const TuneResult& result) {
  size_t space = 0;
  size_t evaluated = 0;
  for (const TunedStep& step : result.steps) {
    space += step.space.size();
    evaluated += step.trials.size();
  }
  const int status = result.exit_status();
  return to_line(with_status(
      status, {{"kind", "tune"},
               {"exit_status", status},
               {"job", result.job},
               {"device", result.device ? measured_device_json(*result.device) : Json()},
               {"space", space},
               {"evaluated", evaluated},
               {"best", best_of_all(result.steps)},
               {"steps", array_json(result.steps, tuned_step_json)}}));
}

std::string to_json(const SpaceSize& size) {
  return to_line(with_status(0, {{"job", size.job}, {"space", size.configurations}}));
}

}  // namespace kerndock::protocol
