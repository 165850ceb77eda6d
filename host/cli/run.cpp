#include <set>

#include "cli/collisions.hpp"
#include "cli/commands.hpp"
#include "cli/each.hpp"
#include "cli/ranks.hpp"
#include "cli/report_text.hpp"
#include "cli/sweep.hpp"
#include "cli/trace_file.hpp"

namespace kerndock::cli {
namespace {

class Runs {
 public:
  explicit Runs(Session& session) : session_(session) {}

  int all() {
    const std::vector<Batch> batches = list_batches();
    refuse_collisions(session_, batches);
    if (!session_.arguments.trace.empty() && speaks()) trace_.emplace(session_.arguments.trace);
    for (const Batch& batch : batches) run_batch(batch);
    if (trace_) trace_->commit(session_);
    return status_;
  }

 private:
  /// Of several ranks, only the first.
  bool speaks() { return session_.world() == nullptr || session_.world()->rank() == 0; }

  std::vector<Batch> list_batches() const {
    std::vector<Batch> batches;
    for (const std::string& job : session_.arguments.jobs) {
      for_each_sweep(session_, job, [&](const engine::RunRequest& swept) {
        batches.push_back(session_.arguments.each.empty() ? Batch{swept}
                                                          : for_each_file(session_, swept));
      });
    }
    return batches;
  }

  void run_batch(const Batch& requests) {
    const Arguments& arguments = session_.arguments;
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
    if (engine::outranks(report["exit_status"], status_)) status_ = report["exit_status"];
    for (const Json& output : report["outputs"]) {
      const std::string file = output["file"];
      if (written_.insert(file).second || session_.arguments.sweep.empty()) continue;
      session_.log(
          LogLevel::warning,
          fmt::format("each run writes over {}; put ${{{}}} in the path "
                      "to keep them all",
                      file, split_assignment("--sweep", session_.arguments.sweep[0]).first));
    }
  }

  Session& session_;
  std::set<std::string> written_;
  std::optional<TraceFile> trace_;
  int status_ = 0;
};

}  // namespace

int run(Session& session) { return Runs(session).all(); }

}  // namespace kerndock::cli
