#include "tuning/result.hpp"

namespace kerndock::tuning {
namespace {

engine::Json step_document(const StepResult& step) {
  const auto config = [&](const Trial& trial) {
    return config_json(step.space.config(trial.index));
  };
  const auto timed = [&](const std::optional<Trial>& trial) {
    return trial && trial->ms ? engine::Json{{"config", config(*trial)}, {"ms", *trial->ms}}
                              : engine::Json();
  };
  engine::Json json{{"name", step.name},
                    {"space", step.space.size()},
                    {"evaluated", step.trials.size()},
                    {"bytes", nullptr},
                    {"flops", nullptr},
                    {"default", timed(step.by_default)},
                    {"best", timed(step.best)},
                    {"trials", engine::Json::array()}};
  json.update(step.details);
  for (const Trial& trial : step.trials) {
    json["trials"].push_back({{"config", config(trial)},
                              {"outcome", outcome_name(trial.outcome)},
                              {"ms", engine::or_null(trial.ms)},
                              {"message", trial.message}});
  }
  return json;
}

/// Of several steps: the sum of their times, and each parameter under its step's place.
engine::Json best_of_all(const engine::Json& steps) {
  if (steps.size() == 1) return steps[0]["best"];
  engine::Json best{{"config", engine::Json::object()}, {"ms", 0.0}};
  for (const engine::Json& step : steps) {
    if (step["best"].is_null()) return nullptr;
    best["ms"] = best["ms"].get<double>() + step["best"]["ms"].get<double>();
    for (const auto& [name, value] : step["best"]["config"].items())
      best["config"][step["place"].get<std::string>() + "." + name] = value;
  }
  return best;
}

}  // namespace

engine::Json tune_document(const std::string& job, const engine::Json& device,
                           const std::vector<StepResult>& steps) {
  engine::Json documents = engine::Json::array();
  size_t space = 0;
  size_t evaluated = 0;
  for (const StepResult& step : steps) {
    documents.push_back(step_document(step));
    space += step.space.size();
    evaluated += step.trials.size();
  }
  const engine::Json best = best_of_all(documents);
  return {{"version", 1},
          {"kind", "tune"},
          {"status", best.is_null() ? "failed" : "passed"},
          {"exit_status", best.is_null() ? 1 : 0},
          {"job", job},
          {"device", device},
          {"space", space},
          {"evaluated", evaluated},
          {"best", best},
          {"steps", std::move(documents)}};
}

}  // namespace kerndock::tuning
