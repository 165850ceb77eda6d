#pragma once

#include <memory>

#include "cli/arguments.hpp"
#include "cli/progress.hpp"
#include "cluster/world.hpp"
#include "worker/supervisor.hpp"

namespace spdlog {
class logger;  // NOLINT(readability-identifier-naming): spdlog's name
}

namespace kerndock::cli {

using worker::Json;
using worker::or_throw;

/// What every command has: its arguments, the terminal and a worker.
class Session {
 public:
  explicit Session(Arguments given);

  const Arguments arguments;

  worker::Supervisor& supervisor() { return *supervisor_; }
  ProgressBar& progress() const { return progress_; }
  /// Null without --mpi.
  cluster::World* world() { return world_.get(); }
  loader::SearchPath search_path() const;
  /// The plugin that the command names: a path or a library's file as it is, and a name looked up.
  std::filesystem::path plugin_file() const;
  /// The options that the commands which run jobs share.
  engine::RunRequest run_request() const;

  /// To standard output: `json` under --json, and otherwise `text`.
  void print(const Json& json, const std::string& text) const;
  void log(LogLevel level, const std::string& message) const;

 private:
  mutable ProgressBar progress_;
  std::unique_ptr<cluster::World> world_;
  std::shared_ptr<spdlog::logger> logger_;
  std::shared_ptr<worker::Supervisor> supervisor_;
};

/// To standard error, whatever the log level.
void print_error(std::string_view message);

/// Splits NAME=VALUE.
std::pair<std::string, std::string> split_assignment(const std::string& flag,
                                                     const std::string& text);

}  // namespace kerndock::cli
