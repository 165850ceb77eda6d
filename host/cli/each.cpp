#include "cli/each.hpp"

#include "platform/system.hpp"

namespace kerndock::cli {

namespace fs = std::filesystem;

std::vector<engine::RunRequest> for_each_file(const Session& session,
                                              const engine::RunRequest& request) {
  const auto [name, pattern] = split_assignment("--each", session.arguments.each);
  const std::string stem = name + "_stem";
  if (request.settings.values.contains(name) || request.settings.values.contains(stem)) {
    throw input_error("--each {}: \"{}\" is already set or swept", session.arguments.each, name);
  }
  const std::vector<fs::path> files = platform::matching_files(pattern);
  if (files.empty()) throw input_error("--each {}: no file matches", session.arguments.each);
  std::vector<engine::RunRequest> requests(files.size(), request);
  for (size_t index = 0; index < files.size(); ++index) {
    engine::Settings& settings = requests[index].settings;
    settings.values.insert({{name, files[index].string()}, {stem, files[index].stem().string()}});
    settings.each = name;
  }
  return requests;
}

void run_together(Session& session, const std::vector<engine::RunRequest>& requests,
                  const std::function<void(Json)>& show) {
  std::vector<Json> reports(requests.size());
  size_t shown = 0;
  const auto take = [&](size_t index, Json report) {
    reports[index] = std::move(report);
    for (; shown < reports.size() && !reports[shown].is_null(); ++shown)
      show(std::exchange(reports[shown], true));
    session.progress().show(static_cast<double>(shown) / static_cast<double>(reports.size()),
                            fmt::format("{} of {} files", shown, reports.size()));
  };
  while (shown < reports.size()) {
    // This also has the plugins loaded and the modules compiled, once, before a batch.
    take(shown, session.supervisor().run(requests[shown], session.arguments.timeout));
    if (shown == reports.size() || !session.supervisor().is_running()) continue;
    std::vector<size_t> left;
    std::vector<engine::RunRequest> batch;
    for (size_t index = shown; index < reports.size(); ++index) {
      if (!reports[index].is_null()) continue;
      left.push_back(index);
      batch.push_back(requests[index]);
    }
    session.supervisor().run_batch(
        batch, session.arguments.timeout,
        [&](size_t index, Json report) { take(left[index], std::move(report)); });
  }
}

}  // namespace kerndock::cli
