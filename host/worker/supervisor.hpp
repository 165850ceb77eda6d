#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <set>

#include "platform/input_file.hpp"
#include "platform/process.hpp"
#include "platform/temp_folder.hpp"
#include "worker/messages.hpp"

namespace kerndock::worker {

/// Files, each as it was when a job used it; nothing for one that was looked for in vain.
using Dependencies = std::map<std::filesystem::path, std::optional<platform::FileStamp>>;

/// Keeps plugins and the driver in a worker process, and replaces the worker when they ruin it.
class Supervisor {
 public:
  using Log = std::function<void(LogLevel, const std::string&)>;

  Supervisor(engine::HostOptions options, Log log);
  ~Supervisor();
  Supervisor(const Supervisor&) = delete;
  Supervisor& operator=(const Supervisor&) = delete;

  /// The worker's reply. A failure, be it a crash or a timeout, is a reply with "error" and
  /// "exit_status"; a timeout also has "timed_out".
  Json ask(const Json& request, std::optional<double> timeout_seconds);

  /// A whole report, whatever happens. Adds what the job used to `dependencies`, if given.
  Json run(const engine::RunRequest& request, std::optional<double> timeout_seconds,
           Dependencies* dependencies = nullptr);

  /// Gives each report as it comes, in any order. After a crash, a fault or a run that outlasts the
  /// timeout, some never come.
  void run_batch(const std::vector<engine::RunRequest>& requests,
                 std::optional<double> timeout_seconds,
                 const std::function<void(size_t index, Json report)>& take);

  using Progress = std::function<void(double fraction, const std::string& activity)>;
  void set_progress(Progress progress) { progress_ = std::move(progress); }
  bool shows_progress() const { return static_cast<bool>(progress_); }

  /// Nothing from it stops the worker's job.
  using Exchange =
      std::function<std::optional<engine::Cluster::Parcels>(const engine::Cluster::Parcels&)>;
  void set_exchange(Exchange exchange) { exchange_ = std::move(exchange); }
  /// Before the first request.
  void set_rank(size_t rank, size_t ranks, size_t local_rank);

  bool is_running() const { return child_ != nullptr; }

  /// Has a worker open the device, without waiting for that.
  void warm_up();

  /// The next request gets a new process.
  void retire();

  /// For another thread, as the process is about to end: leaves no worker and no files, and blocks
  /// every later use.
  void abandon();

 private:
  struct Answer {
    Json reply;
    bool was_taken_up;
  };

  void start();
  void kill();
  void clean_up_after_worker();
  Answer await(std::optional<double> timeout_seconds);
  void handle(Json& event);
  void pass_on(const Json& sizes);

  engine::HostOptions options_;
  Log log_;
  Progress progress_;
  Exchange exchange_;
  std::function<void(size_t, Json)> finished_;
  size_t rank_ = 0;
  size_t ranks_ = 1;
  std::mutex mutex_;                               // over starting and stopping
  std::optional<platform::TempFolder> scratch_;    // outlasts each worker
  std::optional<platform::TempFolder> temporary_;  // the present worker's
  std::unique_ptr<platform::Child> child_;
  bool warming_ = false;
  bool warmed_ = false;
  std::string last_words_;
  std::vector<std::string> warnings_;
  std::set<std::string> told_;
  Dependencies* dependencies_ = nullptr;
};

}  // namespace kerndock::worker
