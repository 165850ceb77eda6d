#pragma once

#include "engine/executor.hpp"
#include "engine/host.hpp"
#include "engine/measure/stopwatch.hpp"

namespace kerndock::engine {

/// The host's only device, ready for a run that is measured. Several are refused.
device::Device& device_to_measure(Host& host, const RunRequest& request);

/// A step that is about to run.
class Encounter {
 public:
  Encounter(const PlannedStep& planned, Work& bound, const std::vector<Buffer*>& operands,
            device::Device& device, platform::ThreadPool& pool, std::function<void()> run,
            Runner& runner);

  const PlannedStep& step;
  Work& work;

  void run() { run_(); }
  void run_on_spoiled_outputs();
  /// Waits for all that has run, after which the buffers can be read.
  void settle() const { runner_.settle(); }

  /// Runs it once, and gives the means to do so again from the same start. They last until the next
  /// step.
  Repeatable run_repeatably();

 private:
  const std::vector<Buffer*>& operands_;
  device::Device& device_;
  platform::ThreadPool& pool_;
  std::function<void()> run_;
  Runner& runner_;
};

/// A plan's steps, whole on one device and with plain launches, each through a function that must
/// run it.
class WatchedRun {
 public:
  using Watcher = std::function<void(Encounter&)>;

  WatchedRun(const Plan& plan, device::Device& device, platform::ThreadPool& pool,
             const Observer& observer, Watcher watcher);

  Executor& executor() { return executor_; }
  /// Why the run failed although it came to its end, if it did.
  const std::string& failure() const { return outcome_.failure; }

 private:
  RunOutcome outcome_;
  Cluster alone_;
  RunContext context_;
  Executor executor_;
};

}  // namespace kerndock::engine
