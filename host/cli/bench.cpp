#include "cli/collisions.hpp"
#include "cli/commands.hpp"
#include "cli/report_text.hpp"
#include "cli/result_file.hpp"
#include "cli/sweep.hpp"
#include "tuning/page/page.hpp"
#include "tuning/wording.hpp"

namespace kerndock::cli {
namespace {

constexpr std::string_view timing_columns = "    {:<6}{:>10}{:>9}{:>9}{:>11}{:>11}  {}";

std::string rate_text(const Json& rate) {
  if (rate.is_null()) return "-";
  return fmt::format("{:.{}f}", rate.get<double>(), rate < 10 ? 2 : 0);
}

std::string timing_line(const std::string& cache, const Json& timing) {
  const double ms = timing["ms"];
  const double spread =
      (timing["high"].get<double>() - timing["low"].get<double>()) / std::max(ms, 1e-9);
  const std::string share = timing["share"].is_null()
                                ? "-"
                                : fmt::format("{:.0f}% of {}", 100 * timing["share"].get<double>(),
                                              timing["bound"].get<std::string>());
  return fmt::format(timing_columns, cache, tuning::time_text(ms),
                     fmt::format("{:.1f}%", 100 * spread), timing["samples"].get<size_t>(),
                     rate_text(timing["gb_per_s"]), rate_text(timing["gflop_per_s"]), share) +
         (timing["stable"] == true ? "\n" : "  (noisy)\n");
}

std::string bench_run_text(const Json& run, const std::string& job, const Json& device) {
  std::string lines =
      fmt::format("{}{} on {}\n", job, settings_text(run["set"]), measured_on(device)) +
      fmt::format(timing_columns, "cache", "median", "spread", "samples", "GB/s", "GFLOP/s",
                  "ceiling\n");
  for (const Json& step : run["steps"]) {
    const std::string build = step["build"];
    lines += fmt::format("  {}{}{}\n", step["name"].get<std::string>(),
                         build.empty() ? "" : ", build " + build.substr(0, 8),
                         step["config"].empty() ? "" : ", " + config_text(step));
    for (const char* cache : {"cold", "warm"}) lines += timing_line(cache, step[cache]);
  }
  for (const Json& check : run["checks"]) lines += check_line(check);
  if (run.contains("failure")) lines += "  FAILED: " + run["failure"].get<std::string>() + '\n';
  if (run["checks"].empty()) lines += "  nothing was checked\n";
  return lines;
}

bool has_passed(const Json& run) {
  return !run.contains("failure") && std::ranges::all_of(run["checks"], [](const Json& check) {
    return check["passed"] == true;
  });
}

}  // namespace

int bench(Session& session) {
  const Arguments& arguments = session.arguments;
  const std::string& job = arguments.jobs[0];
  std::vector<Batch> runs;
  for_each_sweep(session, job,
                 [&](const engine::RunRequest& request) { runs.push_back({request}); });
  if (!flag_files(arguments).empty()) refuse_collisions(session, runs);
  ResultFile out(arguments.out);
  ResultFile page(arguments.html);
  Json result{{"version", 1}, {"kind", "bench"}, {"job", job}, {"runs", Json::array()}};
  int status = 0;
  std::optional<Error> error;
  for (const Batch& run : runs) {
    Json message = worker::encode(run[0]);
    message.update({{"command", "bench"}, {"progress", session.supervisor().shows_progress()}});
    try {
      if (arguments.timeout) session.supervisor().warm_up();
      const Json reply = at(job + settings_text(message["set"]), [&] {
        return or_throw(session.supervisor().ask(message, arguments.timeout));
      });
      result["device"] = reply["device"];
      result["runs"].push_back(reply["run"]);
      status = std::max(status, has_passed(reply["run"]) ? 0 : 1);
      if (!arguments.json) session.print({}, bench_run_text(reply["run"], job, reply["device"]));
    } catch (const Error& failed) {  // one size that fails must not cost the others
      if (error) print_error(error->what());
      error = failed;
      status = std::max(status, static_cast<int>(failed.kind()));
    }
  }
  if (error && result["runs"].empty()) throw Error(static_cast<ErrorKind>(status), error->what());
  result.update({{"status", error         ? "error"
                            : status == 0 ? "passed"
                                          : "failed"},
                 {"exit_status", status}});
  if (error) {
    result["error"] = {{"message", error->what()}};
    print_error(error->what());
  }
  out.write([&] { return worker::to_line(result) + '\n'; });
  page.write([&] { return tuning::bench_page(result); });
  session.print(result, "");
  return status;
}

}  // namespace kerndock::cli
