#include "cli/commands.hpp"
#include "cli/report_text.hpp"
#include "tuning/comparison.hpp"
#include "tuning/wording.hpp"

namespace kerndock::cli {
namespace {

std::string side_line(const char* which, const Json& side) {
  return fmt::format("{}: {}, on {} ({}){}\n", which, side["file"].get<std::string>(),
                     side["device"].get<std::string>(), side["driver"].get<std::string>(),
                     side["kind"] == "emu" ? ": a CPU's times" : "");
}

std::string compared_step_text(const Json& step) {
  std::string lines =
      fmt::format("  {}{}: {}{}\n", step["name"].get<std::string>(), settings_text(step["set"]),
                  step["verdict"].get<std::string>(),
                  step.contains("note") ? "; " + step["note"].get<std::string>() : "");
  for (const char* cache : {"cold", "warm"}) {
    if (!step.contains(cache)) continue;
    const Json& time = step[cache];
    lines += fmt::format("    {}{:>11} to{:>11}  {:+6.1f}% +/- {:.1f}%  {}\n", cache,
                         tuning::time_text(time["old_ms"]), tuning::time_text(time["new_ms"]),
                         100 * time["change"].get<double>(), 100 * time["error"].get<double>(),
                         time["verdict"].get<std::string>());
  }
  return lines;
}

}  // namespace

int compare(Session& session) {
  const Arguments& arguments = session.arguments;
  const Json result =
      tuning::compare_benches(arguments.old_result, arguments.new_result,
                              {arguments.threshold_percent / 100, arguments.any_device});
  std::string lines = side_line("old", result["old"]) + side_line("new", result["new"]);
  for (const Json& step : result["steps"]) lines += compared_step_text(step);
  lines +=
      fmt::format("{} slower by more than {}%\n",
                  result["status"] == "passed" ? "passed: no step is clearly" : "FAILED: a step is",
                  arguments.threshold_percent);
  session.print(result, lines);
  return result["exit_status"];
}

}  // namespace kerndock::cli
