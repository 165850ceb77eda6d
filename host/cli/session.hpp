#pragma once

#include <memory>

#include "cli/arguments.hpp"
#include "cli/progress.hpp"
#include "cluster/world.hpp"
#include "protocol/json_output.hpp"
#include "worker/supervisor.hpp"

namespace spdlog {
class logger;  // NOLINT(readability-identifier-naming): spdlog's name
}

namespace kerndock::cli {

/// What every command has: its arguments, the terminal and a worker.
class Session {
 public:
  explicit Session(Arguments given);

  const Arguments arguments;

  worker::Supervisor& supervisor() { return *supervisor_; }
  ProgressBar& progress() const { return progress_; }
  /// Returns null without --mpi.
  cluster::World* world() { return world_.get(); }
  loader::SearchPath search_path() const;
  /// Returns the file of the plugin that the command line names. A path or a library's file name is
  /// taken as it is, and a bare name is looked up.
  std::filesystem::path plugin_file() const;
  /// Makes a request from the flags that all commands which run jobs share. It has no job yet.
  engine::RunRequest run_request() const;

  /// Prints a command's result to standard output: as JSON under --json, and otherwise as `text`.
  template <class Result>
  void print_result(const Result& result, const std::string& text) const {
    print(arguments.json ? protocol::to_json(result) + '\n' : text);
  }
  /// Prints `text` to standard output, and flushes it.
  void print(const std::string& text) const;
  void log(LogLevel level, const std::string& message) const;

 private:
  mutable ProgressBar progress_;
  std::unique_ptr<cluster::World> world_;
  std::shared_ptr<spdlog::logger> logger_;
  std::shared_ptr<worker::Supervisor> supervisor_;
};

/// Prints an error to standard error, whatever the log level.
void print_error(std::string_view message);

/// Splits NAME=VALUE.
std::pair<std::string, std::string> split_assignment(const std::string& flag,
                                                     const std::string& text);

}  // namespace kerndock::cli
