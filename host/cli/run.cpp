#include <set>

#include "cli/commands.hpp"
#include "cli/each.hpp"
#include "cli/ranks.hpp"
#include "cli/report_text.hpp"
#include "cli/trace_file.hpp"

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
    if (!session_.arguments.trace.empty() && speaks()) trace_.emplace(session_.arguments.trace);
    for (const std::string& job : session_.arguments.jobs) {
      request_.file = job;
      sweep(0);
    }
    if (trace_) trace_->commit();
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

  /// Of several ranks, only the first.
  bool speaks() { return session_.world() == nullptr || session_.world()->rank() == 0; }

  void run_once() {
    const Arguments& arguments = session_.arguments;
    const std::vector requests =
        arguments.each.empty() ? std::vector{request_} : for_each_file(session_, request_);
    if (requests.size() > 1 && !arguments.mpi && !arguments.sanitize && !arguments.dry_run) {
      return run_together(session_, requests, [this](Json report) { show(std::move(report)); });
    }
    for (const engine::RunRequest& request : requests) {
      show(arguments.mpi ? run_on_ranks(session_, request)
                         : session_.supervisor().run(request, arguments.timeout));
    }
  }

  void show(Json report) {
    if (trace_) trace_->add(report);
    if (speaks()) show_report(session_, report);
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
  std::optional<TraceFile> trace_;
  int status_ = 0;
};

}  // namespace

int run(Session& session) { return Runs(session).all(); }

}  // namespace kerndock::cli
