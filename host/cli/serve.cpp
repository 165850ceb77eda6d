#include <iostream>

#include "cli/commands.hpp"
#include "job/json_text.hpp"
#include "job/node.hpp"

namespace kerndock::cli {
namespace {

std::string setting_text(const job::Node& value) {
  if (!value.is_object()) return value.is_text() ? value.string() : to_string(value.number());
  value.allow({"text"});
  return value.get("text").string();
}

Json answer(Session& session, engine::RunRequest request, const Json& line) {
  const job::Node node(line, "");
  node.allow({"id", "job", "set", "dir", "timeout", "sanitize", "dry_run"});
  if (const auto folder = node.find("dir")) request.settings.folder = folder->path().text;
  if (const job::Node job = node.get("job"); job.is_object()) {
    request.file = request.settings.folder / "job";
    request.text = worker::to_line(line["job"]);
  } else if (job.is_text()) {
    request.file = request.settings.folder / job.path().text;
  } else {
    throw job.expected("a job or the path of one");
  }
  if (const auto set = node.find("set")) {
    for (const auto& [name, value] : set->members())
      request.settings.values[name] = setting_text(value);
  }
  if (const auto sanitize = node.find("sanitize")) request.sanitize = sanitize->flag();
  if (const auto dry_run = node.find("dry_run")) request.dry_run = dry_run->flag();
  std::optional<double> timeout = session.arguments.timeout;
  if (const auto seconds = node.find("timeout")) {
    timeout = to_double(seconds->number());
    if (*timeout <= 0) throw seconds->expected("more than 0 seconds");
  }
  return session.supervisor().run(request, timeout);
}

/// Even a request that is refused for a repeated key should be answered under its id.
Json id_of(const std::string& line) {
  const auto keep_id = [](int depth, Json::parse_event_t event, const Json& value) {
    const bool other_key = depth == 1 && event == Json::parse_event_t::key && value != "id";
    return !other_key && depth < static_cast<int>(job::max_json_depth);
  };
  const Json request = Json::parse(line, keep_id, false, true);
  return request.is_object() ? request.value("id", Json()) : Json();
}

}  // namespace

int serve(Session& session) {
  std::ios::sync_with_stdio(false);
  const engine::RunRequest defaults = session.run_request();
  session.supervisor().warm_up();
  for (std::string line; std::getline(std::cin, line);) {
    if (line.find_first_not_of(" \t\r") == line.npos) continue;
    Json report;
    try {
      const Json request = job::parse_json(line);
      report = answer(session, defaults, request);
      report["id"] = request.value("id", Json());
    } catch (const Error& error) {
      report =
          worker::error_report(Error(error.kind(), fmt::format("the request: {}", error.what())));
      report["id"] = id_of(line);
    }
    session.print(report, worker::to_line(report) + '\n');
    session.supervisor().warm_up();
  }
  return 0;
}

}  // namespace kerndock::cli
