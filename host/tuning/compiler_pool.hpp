#pragma once

#include "worker/supervisor.hpp"

namespace kerndock::tuning {

/// Compiles candidates in parallel, in a worker process for each core. Threads would not do,
/// because NVRTC serialises much of its work within a process, and a compiler may crash or hang.
class CompilerPool {
 public:
  struct Result {
    double ms = 0;
    std::string error;  // empty if the candidate compiled
  };

  /// Returns a result for each request, including the empty ones, which need no compiling. `done`
  /// is called after each compilation, by one thread at a time.
  std::vector<Result> compile(
      const std::vector<std::optional<protocol::CompileCandidate>>& requests,
      const std::function<void()>& done);

 private:
  std::unique_ptr<worker::Supervisor> take_idle_worker();

  platform::ThreadPool threads_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<worker::Supervisor>> idle_;
};

}  // namespace kerndock::tuning
