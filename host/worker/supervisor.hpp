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
  /// "exit_status".
  Json ask(const Json& request, std::optional<double> timeout_seconds);

  /// A whole report, whatever happens. Adds what the job used to `dependencies`, if given.
  Json run(const engine::RunRequest& request, std::optional<double> timeout_seconds,
           Dependencies* dependencies = nullptr);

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
  void handle(const Json& event);

  engine::HostOptions options_;
  Log log_;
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
