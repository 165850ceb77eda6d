#include "cli/report_text.hpp"

#include <set>

#include "core/config.hpp"
#include "core/text.hpp"

namespace kerndock::cli {
namespace {

std::string text(const Json& value) { return value.get<std::string>(); }

std::string milliseconds(double ms) {
  return fmt::format("{:.{}f} ms", ms, ms < 1 ? 3 : ms < 100 ? 2 : 0);
}

std::string heading(const Json& report) {
  const std::string line = text(report["job"]) + settings_text(report["set"]);
  std::vector<std::string> devices;
  devices.reserve(report["devices"].size());
  for (size_t index = 0; index < report["devices"].size(); ++index) {
    devices.push_back(fmt::format("{} ({})", text(report["devices"][index]),
                                  text(report["device_names"][index])));
  }
  return line + (devices.empty() ? "" : " on " + join(devices)) +
         (report["streamed"] == true ? ", streamed" : "") + '\n';
}

std::string step_line(const Json& step, bool dry_run) {
  std::string line = fmt::format("  {:<28}", text(step["name"]));
  if (dry_run) line += " writes " + (step["writes"].empty() ? "nothing" : join(step["writes"]));
  if (step["ms"].is_number()) line += fmt::format(" {:>11}", milliseconds(step["ms"]));
  if (step["runs"] > 1) line += fmt::format(" in {} runs", step["runs"].get<size_t>());
  if (step.contains("compiler")) line += ", compiled by " + text(step["compiler"]);
  if (step.contains("config")) line += ", " + config_text(step);
  if (step.contains("ran")) line += ", as its host reference: the op needs a GPU";
  return line + '\n';
}

std::string finding_line(const Json& finding) {
  const std::string file = text(finding["file"]);
  return fmt::format("  {}{}: {}\n",
                     file.empty() ? "" : fmt::format("{}:{}: ", file, finding["line"].get<int>()),
                     text(finding["kind"]), text(finding["message"]));
}

std::string verdict(const Json& report) {
  if (report["dry_run"] == true) return "the job is sound; nothing was run\n";
  const std::string status = report["status"];
  std::string line = status == "passed" || status == "unverified" ? status : "FAILED";
  if (report["ms"].is_number()) line += " in " + milliseconds(report["ms"]);
  if (report["ms"].is_number() && report.value("previous_ms", 0.0) > 0) {
    const double previous = report["previous_ms"];
    line += fmt::format(" ({:+.0f}% against the previous run's {})",
                        100 * (report["ms"].get<double>() / previous - 1), milliseconds(previous));
  }
  if (status == "unverified") line += "; its checks need a GPU";
  if (status == "passed" && report["checks"].empty()) line += "; nothing was checked";
  return line + '\n';
}

std::string report_text(const Json& report) {
  if (report["status"] == "error" && report["findings"].empty()) return {};
  const bool dry_run = report["dry_run"];
  std::string lines = heading(report);
  for (const auto& [name, buffer] : report["buffers"].items()) {
    if (!dry_run) break;
    lines += fmt::format("  {:<28} {}{}\n", "buffer " + name, text(buffer["dtype"]),
                         to_string(buffer["shape"].get<Shape>()));
  }
  for (const Json& step : report["steps"]) lines += step_line(step, dry_run);
  for (const Json& check : report["checks"]) lines += check_line(check);
  for (const Json& finding : report["findings"]) lines += finding_line(finding);
  std::set<std::string> files;  // outputs may share one
  for (const Json& output : report["outputs"]) {
    if (!files.insert(output["file"].get<std::string>()).second) continue;
    lines += fmt::format("  {} {}\n", dry_run ? "would write" : "wrote", text(output["file"]));
  }
  return lines + verdict(report);
}

}  // namespace

std::string check_line(const Json& check) {
  const char* const problem = check.contains("unverified") ? "unverified: " : "FAILED: ";
  return fmt::format("  {:<28} {}\n", "check " + text(check["buffer"]),
                     check["passed"] == true ? "passed, " + plural(check["elements"], "element")
                                             : problem + text(check["message"]));
}

std::string settings_text(const Json& settings) {
  std::string line;
  for (const auto& [name, value] : settings.items())
    line += fmt::format(" {}={}", name, text(value));
  return line;
}

std::string config_text(const Json& step) {
  return (step["tuned"] == true ? "tuned: " : "untuned: ") +
         describe_config(config_from(step["config"]));
}

std::string measured_on(const Json& device) {
  return device["kind"] == "emu"
             ? fmt::format("emu ({}): these are a CPU's times, and say nothing of a GPU's",
                           text(device["name"]))
             : fmt::format("{} ({}, {})", text(device["id"]), text(device["name"]),
                           text(device["driver"]));
}

void show_report(const Session& session, const Json& report) {
  session.print(report, session.arguments.json ? "" : report_text(report));
  if (!report["error"].is_null()) print_error(text(report["error"]["message"]));
}

}  // namespace kerndock::cli
