#include "protocol/json_input.hpp"

#include "job/json_text.hpp"
#include "job/node.hpp"
#include "protocol/json_line.hpp"

namespace kerndock::protocol {
namespace {

constexpr int journal_version = 1;

std::string var_text(const job::Node& value) {
  if (!value.is_object()) return value.is_text() ? value.string() : to_string(value.number());
  value.allow({"text"});
  return value.get("text").string();
}

BenchTiming read_timing(const job::Node& node) {
  const BenchTiming timing{.ms = to_double(node.get("ms").number()),
                           .error = to_double(node.get("error").number())};
  if (!(timing.ms >= 0 && timing.error >= 0)) throw node.error("a time cannot be negative");
  return timing;
}

BenchRun read_bench_run(const job::Node& node) {
  BenchRun run;
  for (const auto& [name, value] : node.get("set").members()) run.set[name] = value.string();
  if (const auto checks = node.find("checks")) {
    for (const job::Node& check : checks->items()) {
      run.checks.push_back({.failure = check.get("passed").flag() ? "" : "it did not pass"});
    }
  }
  if (const auto failure = node.find("failure")) run.failure = failure->string();
  std::vector<job::Node> steps = node.get("steps").items();
  if (const auto fused = node.find("fused")) {
    for (const job::Node& step : fused->items()) steps.push_back(step);
  }
  for (const job::Node& step : steps) {
    run.steps.push_back({.name = step.get("name").string(),
                         .bytes = to_double(step.get("bytes").number()),
                         .cold = read_timing(step.get("cold")),
                         .warm = read_timing(step.get("warm"))});
  }
  return run;
}

Trial read_journal_entry(const Json& entry) {
  const std::string outcome = entry.at("outcome");
  Trial trial{.index = entry.at("index"),
              .outcome = find_outcome(outcome).value_or(Outcome::runtime),
              .samples_ms = entry.at("samples"),
              .compile_ms = entry.at("compile_ms"),
              .message = entry.at("message")};
  if (trial.outcome == Outcome::correct) trial.ms = entry.at("ms").get<double>();
  return trial;
}

}  // namespace

ServeRequest parse_serve_request(const std::string& line, ServeRequest request) {
  const Json json = job::parse_json(line);
  const job::Node root(json, "");
  root.allow({"id", "job", "set", "dir", "timeout", "sanitize", "dry_run"});
  engine::RunRequest& run = request.run;
  if (const auto folder = root.find("dir")) run.settings.folder = folder->path().text;
  if (const job::Node job = root.get("job"); job.is_object()) {
    run.file = run.settings.folder / "job";
    run.text = to_line(json["job"]);
  } else if (job.is_text()) {
    run.file = run.settings.folder / job.path().text;
  } else {
    throw job.expected("a job or the path of one");
  }
  if (const auto set = root.find("set")) {
    for (const auto& [name, value] : set->members()) run.settings.values[name] = var_text(value);
  }
  if (const auto sanitize = root.find("sanitize")) run.sanitize = sanitize->flag();
  if (const auto dry_run = root.find("dry_run")) run.dry_run = dry_run->flag();
  if (const auto seconds = root.find("timeout")) {
    request.timeout_seconds = to_double(seconds->number());
    if (*request.timeout_seconds <= 0) throw seconds->expected("more than 0 seconds");
  }
  if (json.contains("id")) request.id = to_line(json["id"]);
  return request;
}

std::string id_of_refused_request(const std::string& line) {
  const auto keep_id = [](int depth, Json::parse_event_t event, const Json& value) {
    const bool other_key = depth == 1 && event == Json::parse_event_t::key && value != "id";
    return !other_key && depth < static_cast<int>(job::max_json_depth);
  };
  const Json request = Json::parse(line, keep_id, false, true);
  const std::string id = to_line(request.is_object() ? request.value("id", Json()) : Json());
  // The parser leaves a mark that is not JSON where it has dropped something nested too deeply.
  return Json::accept(id) ? id : "null";
}

BenchResult parse_bench_result(const std::string& text) {
  const Json json = job::parse_json(text);
  if (!json.is_object() || !json.contains("kind") || json["kind"] != "bench") {
    throw input_error(
        "this is no result of bench; make one with `kerndock bench JOB --out FILE`, or compare two "
        "results of `kerndock profile JOB --out FILE`");
  }
  const job::Node root(json, "");
  if (to_double(root.get("version").number()) != 1) {
    throw input_error("it is from a later version of Kerndock; update this one");
  }
  const job::Node device = root.get("device");
  BenchResult result;
  result.device.name = device.get("name").string();
  result.device.driver = device.get("driver").string();
  result.device.is_emulated = device.get("kind").string() == "emu";
  for (const job::Node& run : root.get("runs").items()) result.runs.push_back(read_bench_run(run));
  if (const auto error = root.find("error")) result.error = error->get("message").string();
  return result;
}

std::string journal_subject(const engine::RunRequest& request,
                            std::optional<double> timeout_seconds) {
  const Json run{{"command", "run"},
                 {"file", request.file},
                 {"text", or_null(request.text)},
                 {"set", request.settings.values},
                 {"set_folder", request.settings.folder},
                 {"each", request.settings.each},
                 {"trace", request.trace},
                 {"untuned", request.untuned},
                 {"dry_run", request.dry_run},
                 {"sanitize", request.sanitize},
                 {"memory_limit", or_null(request.memory_limit)}};
  return to_line(Json::array({run, or_null(timeout_seconds)}));
}

std::string journal_json(const std::string& job, const std::map<size_t, Trial>& trials) {
  Json entries = Json::array();
  for (const auto& [index, trial] : trials) {
    entries.push_back({{"index", index},
                       {"outcome", outcome_name(trial.outcome)},
                       {"ms", or_null(trial.ms)},
                       {"samples", trial.samples_ms},
                       {"compile_ms", trial.compile_ms},
                       {"message", trial.message}});
  }
  return to_line({{"version", journal_version}, {"job", job}, {"trials", std::move(entries)}});
}

std::map<size_t, Trial> parse_journal(const std::string& text, const std::string& job) {
  try {
    const Json json = Json::parse(text);
    if (json.at("version") != journal_version || json.at("job") != job) return {};
    std::map<size_t, Trial> trials;
    for (const Json& entry : json.at("trials")) {
      const Trial trial = read_journal_entry(entry);
      trials[trial.index] = trial;
    }
    return trials;
  } catch (const Json::exception&) {
    return {};
  }
}

}  // namespace kerndock::protocol
