#pragma once

#include "engine/host.hpp"
#include "measure/stopwatch.hpp"
#include "run/executor.hpp"

namespace kerndock::measure {

/// The host's only device, ready for a run that is measured. Several are refused.
device::Device& device_to_measure(engine::Host& host, const engine::RunRequest& request);

/// A step that is about to run.
class PendingStep {
 public:
  PendingStep(const plan::PlannedStep& planned, launch::BoundStep& bound,
              const std::vector<steps::Buffer*>& operands, device::Device& device,
              platform::ThreadPool& pool, std::function<void()> run, run::Runner& runner);

  const plan::PlannedStep& step;
  launch::BoundStep& work;

  void run() { run_(); }
  void run_on_spoiled_outputs();
  /// Waits for all that has run, after which the buffers can be read.
  void settle() const { runner_.settle(); }

  /// Runs it once, and gives the means to do so again from the same start. They last until the next
  /// step.
  Repeatable run_repeatably();

 private:
  const std::vector<steps::Buffer*>& operands_;
  device::Device& device_;
  platform::ThreadPool& pool_;
  std::function<void()> run_;
  run::Runner& runner_;
};

/// A plan's steps, whole on one device and with plain launches, each through a function that must
/// run it.
class InterceptedRun {
 public:
  using Interceptor = std::function<void(PendingStep&)>;

  InterceptedRun(const plan::Plan& plan, device::Device& device, platform::ThreadPool& pool,
                 const Observer& observer, Interceptor interceptor);

  run::Executor& executor() { return executor_; }
  /// Why the run failed although it came to its end, if it did.
  const std::string& failure() const { return outcome_.failure; }

 private:
  run::RunOutcome outcome_;
  run::Cluster alone_;
  run::RunContext context_;
  run::Executor executor_;
};

}  // namespace kerndock::measure
