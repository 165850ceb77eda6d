#include "cli/ranks.hpp"

#include "engine/findings.hpp"

namespace kerndock::cli {
namespace {

void merge(Json& report, const Json& other, size_t rank) {
  for (const char* key : {"devices", "device_names"})
    report[key].insert(report[key].end(), other[key].begin(), other[key].end());
  engine::merge_findings(report["findings"], other["findings"], [](const Json& one) {
    return std::tie(one["kind"], one["file"], one["line"], one["message"]);
  });
  for (Json span : other.value("trace", Json::array())) {
    span["track"] = fmt::format("rank {} {}", rank, span["track"].get<std::string>());
    report["trace"].push_back(std::move(span));
  }
  if (other["ms"] > report["ms"]) report["ms"] = other["ms"];
  if (engine::outranks(other["exit_status"], report["exit_status"])) {
    for (const char* key : {"exit_status", "status", "error"}) report[key] = other[key];
  }
}

}  // namespace

Json run_on_ranks(Session& session, const engine::RunRequest& request) {
  cluster::World& world = *session.world();
  bool was_stopped = false;
  session.supervisor().set_exchange([&](const engine::Cluster::Parcels& parcels) {
    auto received = world.exchange(parcels);
    was_stopped = !received;
    return received;
  });
  Json own = session.supervisor().run(request, session.arguments.timeout);
  if (was_stopped) {  // the rank that failed has the message
    own.update({{"exit_status", 0}, {"status", "passed"}, {"error", nullptr}});
  } else if (own["status"] == "error") {
    own["error"]["message"] =
        fmt::format("rank {}: {}", world.rank(), own["error"]["message"].get<std::string>());
  }

  const std::vector<std::string> reports = world.end_job(worker::to_line(own));
  Json report = Json::parse(reports[0]);
  for (size_t rank = 1; rank < reports.size(); ++rank)
    merge(report, Json::parse(reports[rank]), rank);
  report["ranks"] = world.size();
  return report;
}

}  // namespace kerndock::cli
