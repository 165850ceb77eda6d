#pragma once

#include "engine/host.hpp"
#include "measure/stopwatch.hpp"
#include "run/executor.hpp"

namespace kerndock::measure {

/// Returns the host's only device, set up for a measured run. Throws if several were chosen.
device::Device& device_to_measure(engine::Host& host, const engine::RunRequest& request);

/// A step that is about to run, as an InterceptedRun hands it to its interceptor.
class PendingStep {
 public:
  PendingStep(const plan::PlannedStep& planned, launch::BoundStep& bound_step,
              const std::vector<steps::Buffer*>& operands, device::Device& device,
              platform::ThreadPool& pool, std::function<void()> run, run::Runner& runner);

  const plan::PlannedStep& step;
  launch::BoundStep& bound;

  void run() { run_(); }
  /// Spoils the buffers that the step writes without reading, and then runs it.
  void run_on_spoiled_outputs();
  /// Waits for all that has run, after which the buffers can be read.
  void settle() const { runner_.settle(); }

  /// Runs the step once, and returns functions that run it again from the same start. They are
  /// valid until the next step.
  Repeatable run_repeatably();

 private:
  const std::vector<steps::Buffer*>& operands_;
  device::Device& device_;
  platform::ThreadPool& pool_;
  std::function<void()> run_;
  run::Runner& runner_;
};

/// Runs a plan's steps whole on one device, without graphs. Each step goes to an interceptor, which
/// must run it and may measure it.
class InterceptedRun {
 public:
  using Interceptor = std::function<void(PendingStep&)>;

  InterceptedRun(const plan::Plan& plan, device::Device& device, platform::ThreadPool& pool,
                 const Observer& observer, Interceptor interceptor);

  run::Executor& executor() { return executor_; }
  /// Why the run failed although it reached its end, or an empty string.
  const std::string& failure() const { return outcome_.failure; }

 private:
  run::RunOutcome outcome_;
  run::Cluster alone_;
  run::RunContext context_;
  run::Executor executor_;
};

}  // namespace kerndock::measure
