#include "cli/commands.hpp"
#include "cli/report_text.hpp"
#include "pages/wording.hpp"
#include "tuning/comparison.hpp"

namespace kerndock::cli {
namespace {

std::string file_line(std::string_view which, const protocol::ComparedFile& side) {
  return fmt::format("{}: {}, on {} ({}){}\n", which, side.file.string(), side.device.name,
                     side.device.driver, side.device.is_emulated ? ": a CPU's times" : "");
}

std::string compared_time_line(std::string_view cache, const protocol::ComparedTime& time) {
  return fmt::format("    {}{:>11} to{:>11}  {:+6.1f}% +/- {:.1f}%  {}\n", cache,
                     pages::time_text(time.old_ms), pages::time_text(time.new_ms),
                     100 * time.change, 100 * time.error, change_name(time.verdict));
}

std::string compared_step_text(const protocol::ComparedStep& step) {
  std::string lines =
      fmt::format("  {}{}: {}{}\n", step.name, settings_text(step.set), change_name(step.verdict),
                  step.note.empty() ? "" : "; " + step.note);
  if (step.cold) lines += compared_time_line("cold", *step.cold);
  if (step.warm) lines += compared_time_line("warm", *step.warm);
  return lines;
}

}  // namespace

int compare(Session& session) {
  const Arguments& arguments = session.arguments;
  const protocol::Comparison result =
      tuning::compare_benches(arguments.old_result, arguments.new_result,
                              {arguments.threshold_percent / 100, arguments.any_device});
  std::string lines = file_line("old", result.before) + file_line("new", result.after);
  for (const protocol::ComparedStep& step : result.steps) lines += compared_step_text(step);
  lines += result.exit_status() == 0 ? "passed: no step is clearly" : "FAILED: a step is";
  lines += fmt::format(" slower by more than {}%\n", arguments.threshold_percent);
  session.print_result(result, lines);
  return result.exit_status();
}

}  // namespace kerndock::cli
