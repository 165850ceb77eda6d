#include "cli/commands.hpp"
#include "cli/report_text.hpp"
#include "pages/wording.hpp"
#include "platform/input_file.hpp"
#include "protocol/json_input.hpp"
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

std::string verdict_line(const protocol::Comparison& result, double threshold_percent) {
  if (result.has_slower_step()) {
    return fmt::format("FAILED: a step is slower by more than {}%\n", threshold_percent);
  }
  if (result.new_result_failed) return "FAILED: a run of the new result did not pass\n";
  return fmt::format("passed: no step is clearly slower by more than {}%\n", threshold_percent);
}

std::optional<std::vector<inspection::KernelTotals>> read_profile(const std::string& file) {
  const std::string text = platform::read_file(file);
  return at(file, [&] { return protocol::parse_profile(text); });
}

/// Returns the exit status, or nullopt if neither file is a profile.
std::optional<int> compare_profiles(Session& session) {
  const Arguments& arguments = session.arguments;
  const auto before = read_profile(arguments.old_result);
  const auto after = read_profile(arguments.new_result);
  if (!before && !after) return std::nullopt;
  if (!before || !after) {
    throw input_error(
        "{} is a profile, and {} is not; make one with `kerndock profile JOB --out FILE`",
        before ? arguments.old_result : arguments.new_result,
        before ? arguments.new_result : arguments.old_result);
  }
  const inspection::ProfileComparison result =
      inspection::compare(*before, *after, arguments.threshold_percent / 100);
  session.print_result(result, fmt::format("old: {}\nnew: {}\n{}", arguments.old_result,
                                           arguments.new_result, describe(result)));
  return result.exit_status();
}

}  // namespace

int compare(Session& session) {
  if (const std::optional<int> status = compare_profiles(session)) return *status;
  const Arguments& arguments = session.arguments;
  const protocol::Comparison result =
      tuning::compare_benches(arguments.old_result, arguments.new_result,
                              {arguments.threshold_percent / 100, arguments.any_device});
  std::string lines = file_line("old", result.before) + file_line("new", result.after);
  for (const protocol::ComparedStep& step : result.steps) lines += compared_step_text(step);
  session.print_result(result, lines + verdict_line(result, arguments.threshold_percent));
  return result.exit_status();
}

}  // namespace kerndock::cli
