#include "cli/collisions.hpp"
#include "cli/commands.hpp"
#include "cli/report_text.hpp"
#include "cli/result_file.hpp"
#include "pages/pages.hpp"
#include "pages/wording.hpp"

namespace kerndock::cli {
namespace {

constexpr std::string_view timing_columns = "    {:<6}{:>10}{:>9}{:>9}{:>11}{:>11}  {}";

std::string rate_text(std::optional<double> rate) {
  return rate ? fmt::format("{:.{}f}", *rate, *rate < 10 ? 2 : 0) : "-";
}

std::string timing_line(std::string_view cache, const protocol::BenchTiming& timing) {
  const double spread = (timing.high - timing.low) / std::max(timing.ms, 1e-9);
  const std::string share =
      timing.share ? fmt::format("{:.0f}% of {}", 100 * *timing.share, timing.bound()) : "-";
  const std::string line = fmt::format(
      timing_columns, cache, pages::time_text(timing.ms), fmt::format("{:.1f}%", 100 * spread),
      timing.samples, rate_text(timing.gb_per_s), rate_text(timing.gflop_per_s), share);
  return line + (timing.is_stable ? "\n" : "  (noisy)\n");
}

/// Compares a fused kernel with the steps that it stands for.
std::string gain_text(const protocol::BenchStep& fused, const protocol::BenchRun& run) {
  double apart_ms = 0;
  for (const protocol::BenchStep& step : run.steps) {
    if (step.members.empty() && std::ranges::count(fused.members, step.place) > 0) {
      apart_ms += step.cold.ms;
    }
  }
  return fmt::format(": {:.2f} times as fast as apart, where they take {}",
                     apart_ms / std::max(fused.cold.ms, 1e-9), pages::time_text(apart_ms));
}

std::string bench_run_text(const std::string& job, const protocol::MeasuredRun& measured) {
  const protocol::BenchRun& run = measured.run;
  std::string lines =
      fmt::format("{}{} on {}\n", job, settings_text(run.set), measured_on(measured.device));
  lines += fmt::format(timing_columns, "cache", "median", "spread", "samples", "GB/s", "GFLOP/s",
                       "ceiling\n");
  for (const protocol::BenchStep& step : run.steps) {
    lines += "  " + step.name;
    if (!step.build.empty()) lines += ", build " + step.build.substr(0, 8);
    if (!step.config.empty()) lines += ", " + config_text(step.config, step.is_tuned);
    if (!step.members.empty()) lines += gain_text(step, run);
    lines += '\n' + timing_line("cold", step.cold) + timing_line("warm", step.warm);
  }
  for (const results::CheckReport& check : run.checks) lines += check_line(check);
  if (!run.failure.empty()) lines += "  FAILED: " + run.failure + '\n';
  if (run.checks.empty()) lines += "  nothing was checked\n";
  return lines;
}

/// Measures one run and adds it to `result`. An error is only noted there, so that one size which
/// fails does not lose the others.
void add_bench_run(Session& session, const engine::RunRequest& request,
                   protocol::BenchResult& result) {
  worker::Supervisor& supervisor = session.supervisor();
  const std::optional<double> timeout = session.arguments.timeout;
  try {
    if (timeout) supervisor.warm_up();
    const protocol::MeasuredRun measured =
        at(result.job + settings_text(request.settings.values), [&] {
          return supervisor.ask(protocol::BenchJob{request, supervisor.shows_progress()}, timeout);
        });
    result.device = measured.device;
    result.runs.push_back(measured.run);
    result.exit_status = std::max(result.exit_status, measured.run.passed() ? 0 : 1);
    if (!session.arguments.json) session.print(bench_run_text(result.job, measured));
  } catch (const Error& error) {
    if (result.error) print_error(*result.error);
    result.error = error.what();
    result.exit_status = std::max(result.exit_status, static_cast<int>(error.kind()));
  }
}

}  // namespace

int bench(Session& session) {
  const Arguments& arguments = session.arguments;
  const std::vector<Batch> batches = list_batches(session);
  refuse_collisions(session, batches);
  ResultFile out(arguments.out);
  ResultFile page(arguments.html);
  protocol::BenchResult result{.job = arguments.jobs[0]};
  for (const Batch& batch : batches) add_bench_run(session, batch[0], result);
  if (result.error) {
    if (result.runs.empty()) throw Error(static_cast<ErrorKind>(result.exit_status), *result.error);
    print_error(*result.error);
  }
  out.write([&] { return protocol::to_json(result) + '\n'; });
  page.write([&] { return pages::bench_page(result); });
  session.print_result(result, "");
  return result.exit_status;
}

}  // namespace kerndock::cli
