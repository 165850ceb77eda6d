#include <set>

#include "cli/commands.hpp"
#include "cli/report_text.hpp"

namespace kerndock::cli {
namespace {

struct Sweep {
  std::string name;
  std::vector<std::string> values;
};

/// A comma inside brackets, as in max(a, b), parts nothing.
Sweep parse_sweep(const std::string& assignment) {
  const auto [name, list] = split_assignment("--sweep", assignment);
  Sweep sweep{name, {""}};
  int depth = 0;
  for (const char letter : list) {
    depth += (letter == '(' || letter == '[' ? 1 : 0) - (letter == ')' || letter == ']' ? 1 : 0);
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

class Runs {
 public:
  explicit Runs(Session& session) : session_(session), request_(session.run_request()) {
    std::set<std::string> names;
    for (const std::string& assignment : session.arguments.sweep) {
      const std::string& name = sweeps_.emplace_back(parse_sweep(assignment)).name;
      if (!names.insert(name).second || request_.settings.values.contains(name)) {
        throw input_error("--sweep {}: \"{}\" is already set or swept", assignment, name);
      }
    }
  }

  int all() {
    for (const std::string& job : session_.arguments.jobs) {
      request_.file = job;
      sweep(0);
    }
    return status_;
  }

 private:
  void sweep(size_t depth) {
    if (depth == sweeps_.size()) return run_once();
    for (const std::string& value : sweeps_[depth].values) {
      request_.settings.values[sweeps_[depth].name] = value;
      sweep(depth + 1);
    }
  }

  void run_once() {
    const Json report = session_.supervisor().run(request_, session_.arguments.timeout);
    show_report(session_, report);
    status_ = std::max(status_, report["exit_status"].get<int>());
    for (const Json& output : report["outputs"]) {
      const std::string file = output["file"];
      if (written_.insert(file).second || sweeps_.empty()) continue;
      session_.log(LogLevel::warning,
                   fmt::format("each run writes over {}; put ${{{}}} in the path "
                               "to keep them all",
                               file, sweeps_[0].name));
    }
  }

  Session& session_;
  engine::RunRequest request_;
  std::vector<Sweep> sweeps_;
  std::set<std::string> written_;
  int status_ = 0;
};

}  // namespace

int run(Session& session) { return Runs(session).all(); }

}  // namespace kerndock::cli
