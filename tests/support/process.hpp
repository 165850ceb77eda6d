#pragma once

#include <chrono>
#include <filesystem>
#include <iosfwd>
#include <map>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "platform/process.hpp"

namespace kerndock::test {

/// How a program ended, and what it printed.
struct Outcome {
  int status = -1;  // 128 + N after the signal N, as in a shell
  std::string out, err;

  /// Throws unless standard output is exactly one line of JSON.
  nlohmann::json json() const;
  /// Throws unless every line of standard output is JSON.
  std::vector<nlohmann::json> lines() const;
};

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome);

/// Changes to this process's environment; no value removes a variable.
using Environment = std::map<std::string, std::optional<std::string>>;

/// A running program, killed on destruction.
class Process {
 public:
  using Limit = std::chrono::milliseconds;

  /// The first of `words` is the program, looked for on PATH unless it has a slash.
  Process(std::vector<std::string> words, const std::filesystem::path& folder,
          const Environment& environment = {});
  ~Process();
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  void write_line(std::string_view line);
  void close_input() { input_ = {}; }

  /// Returns the next line of standard output, or nothing if that has ended or the limit passes.
  std::optional<std::string> read_line(Limit limit = std::chrono::seconds(60));
  /// Returns all of standard error so far.
  std::string errors() const;

  void send_signal(int signal) const;
  int pid() const { return pid_; }

  /// Closes the input and waits for the end; throws at the limit. The outcome leaves out the lines
  /// that read_line() gave.
  Outcome wait(Limit limit = std::chrono::seconds(300));

 private:
  int pid_ = -1;
  bool reaped_ = false;
  platform::Handle input_;
  platform::LineReader output_;
  platform::Handle errors_;  // a file, so that it cannot fill up while the output is being read
};

/// Returns whether `condition` comes true within a minute.
template <class Condition>
bool eventually(Condition condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return true;
}

}  // namespace kerndock::test
