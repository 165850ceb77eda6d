#include "cli/tune_text.hpp"

#include "cli/report_text.hpp"
#include "core/config.hpp"
#include "core/text.hpp"
#include "tuning/wording.hpp"

namespace kerndock::cli {
namespace {

std::string spelled_config(const Json& trial) {
  return describe_config(config_from(trial["config"]));
}

/// How many failed in each way, with the first one's reason.
std::string failure_lines(const Json& trials) {
  std::string lines;
  for (const char* outcome : {"compile", "runtime", "correctness", "timeout"}) {
    const auto is_such = [&](const Json& trial) { return trial["outcome"] == outcome; };
    const auto first = std::ranges::find_if(trials, is_such);
    if (first == trials.end()) continue;
    const std::string message = (*first)["message"];
    const std::vector<std::string> reason = split(message, '\n');
    lines += fmt::format("    {} {}, such as {}\n", std::ranges::count_if(trials, is_such),
                         tuning::outcome_text(outcome), spelled_config(*first));
    for (size_t line = 0; !message.empty() && line < std::min<size_t>(reason.size(), 2); ++line)
      lines += "      " + reason[line] + '\n';
  }
  return lines;
}

std::string tuned_step_text(const Json& step) {
  std::string lines =
      fmt::format("  {}: tried {} of {}\n", step["name"].get<std::string>(),
                  step["evaluated"].get<size_t>(), plural(step["space"], "configuration")) +
      failure_lines(step["trials"]);
  const Json& best = step["best"];
  if (step.contains("unverifiable"))
    return lines + "    FAILED: nothing is stored: " + step["unverifiable"].get<std::string>() +
           '\n';
  if (best.is_null()) return lines + "    FAILED: none of them works\n";
  const double ms = best["ms"];
  lines += fmt::format("    best    {:>10}  {}\n", tuning::time_text(ms), spelled_config(best));
  if (const Json& usual = step["default"]; usual == best) {
    lines += "    that is the default; nothing is clearly faster\n";
  } else if (!usual.is_null()) {
    lines += fmt::format("    default {:>10}  {}; the best is {:.2f} times as fast\n",
                         tuning::time_text(usual["ms"]), spelled_config(usual),
                         usual["ms"].get<double>() / ms);
  }
  if (step.contains("optimum_ms")) {
    lines += fmt::format("    that is {:.3f} of the speed of the record's optimum\n",
                         step["optimum_ms"].get<double>() / ms);
  }
  if (step.contains("file")) lines += "    stored in " + step["file"].get<std::string>() + '\n';
  return lines;
}

}  // namespace

std::string tune_text(const Json& result) {
  std::string lines = result["job"].get<std::string>() +
                      (result["device"].is_null() ? ", replayed: the times are the record's\n"
                                                  : " on " + measured_on(result["device"]) + '\n');
  for (const Json& step : result["steps"]) lines += tuned_step_text(step);
  return lines;
}

}  // namespace kerndock::cli
