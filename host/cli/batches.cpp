#include "cli/batches.hpp"

#include <algorithm>

#include "platform/system.hpp"

namespace kerndock::cli {
namespace {

struct Sweep {
  std::string name;
  std::vector<std::string> values;
};

/// Parses NAME=A,B,C. A comma inside brackets, as in max(a, b), does not separate values.
Sweep parse_sweep(const std::string& assignment) {
  const auto [name, list] = split_assignment("--sweep", assignment);
  Sweep sweep{name, {""}};
  int depth = 0;
  for (const char letter : list) {
    if (letter == '(' || letter == '[') ++depth;
    if (letter == ')' || letter == ']') --depth;
    if (letter == ',' && depth == 0) {
      sweep.values.emplace_back();
    } else {
      sweep.values.back() += letter;
    }
  }
  if (std::ranges::count(sweep.values, "") > 0) {
    throw input_error("--sweep {}: a value is empty; give them as {}=A,B,C", assignment, name);
  }
  return sweep;
}

/// Returns the requests for one job, with every combination of the swept values. The first --sweep
/// varies slowest.
std::vector<engine::RunRequest> swept_requests(const Session& session, const std::string& job) {
  std::vector<engine::RunRequest> requests{session.run_request()};
  requests[0].file = job;
  for (const std::string& assignment : session.arguments.sweep) {
    const auto [name, values] = parse_sweep(assignment);
    if (requests[0].settings.values.contains(name)) {
      throw input_error("--sweep {}: \"{}\" is already set or swept", assignment, name);
    }
    std::vector<engine::RunRequest> extended;
    for (const engine::RunRequest& request : requests) {
      for (const std::string& value : values) {
        extended.push_back(request);
        extended.back().settings.values[name] = value;
      }
    }
    requests = std::move(extended);
  }
  return requests;
}

/// Repeats a request for each file that `--each NAME=GLOB` matches, in the order of their names.
Batch for_each_file(const Session& session, const engine::RunRequest& request) {
  const auto [name, pattern] = split_assignment("--each", session.arguments.each);
  const std::string stem = name + "_stem";
  if (request.settings.values.contains(name) || request.settings.values.contains(stem)) {
    throw input_error("--each {}: \"{}\" is already set or swept", session.arguments.each, name);
  }
  const std::vector<std::filesystem::path> files = platform::matching_files(pattern);
  if (files.empty()) throw input_error("--each {}: no file matches", session.arguments.each);
  Batch requests(files.size(), request);
  for (size_t index = 0; index < files.size(); ++index) {
    steps::Settings& settings = requests[index].settings;
    settings.values.insert({{name, files[index].string()}, {stem, files[index].stem().string()}});
    settings.each = name;
  }
  return requests;
}

}  // namespace

std::vector<Batch> list_batches(const Session& session) {
  std::vector<Batch> batches;
  for (const std::string& job : session.arguments.jobs) {
    for (const engine::RunRequest& request : swept_requests(session, job)) {
      batches.push_back(session.arguments.each.empty() ? Batch{request}
                                                       : for_each_file(session, request));
    }
  }
  return batches;
}

}  // namespace kerndock::cli
