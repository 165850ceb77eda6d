#pragma once

#include "launch/launcher.hpp"
#include "plan/plan.hpp"
#include "run/split/cluster.hpp"
#include "run/step_clock.hpp"

namespace kerndock::run {

class KeptGraphs;

/// How a run executes its steps.
enum class Mode {
  kernels,
  sanitized,
  /// Runs the host references of Plan::reference_steps, on emu's memory.
  references,
};

/// The results of a run of a job's steps so far. They are kept up to date even if the run fails.
struct RunOutcome {
  struct Step {
    size_t runs = 0;
    /// The time of all its runs, unless a graph or streaming has merged them with others'.
    std::optional<double> ms;
    /// Whether the op refused the configuration of the nearest tuned size, and ran by its default.
    bool has_dropped_guesses = false;
  };

  explicit RunOutcome(const plan::Plan& plan) : steps(plan.step_count) {}

  /// One for each step with an action, by PlannedStep::number.
  std::vector<Step> steps;
  std::vector<Finding> findings;
  /// The device's time for all the steps.
  std::optional<double> ms;
  /// Whether the data went through the devices in chunks.
  bool streamed = false;
  /// Why the run failed although it reached its end: a repeat's `while` was still true at its cap.
  std::string failure;
};

/// What every runner needs for one run of a plan.
struct RunContext {
  const plan::Plan& plan;
  platform::ThreadPool& pool;
  const Observer& observer;
  Mode mode;
  RunOutcome& outcome;
  const Cluster& cluster;
  /// The graphs that outlast the run, or null if none should.
  KeptGraphs* kept_graphs = nullptr;
  /// The timeline to add to, or null if none was asked for.
  Trace* trace = nullptr;
  /// If this is set, it is told of each launch before it starts, and no graph is used.
  std::function<void(const plan::PlannedStep&, const launch::BoundStep&,
                     launch::BoundStep::Addresses)>
      before_launch;

  /// Returns the steps to go through. References are never fused.
  const std::vector<plan::PlannedStep>& steps() const {
    return mode == Mode::references ? plan.steps : plan.steps_to_run();
  }
};

/// A device stream that runs a job's steps. It times them, collects the sanitizer's findings and
/// names the step in errors. Only one thread may use it at a time.
class StepStream {
 public:
  StepStream(device::Stream& stream, const RunContext& context);

  device::Stream& stream() const { return stream_; }
  device::Device& device() const { return stream_.device(); }
  StepClock& clock() { return clock_; }
  launch::Launcher& launcher() { return launcher_; }

  /// Enqueues `bound` on the operands at `addresses`, and returns each bounded output's real first
  /// extent, by operand index. Errors name the step. `copies` are the operands whose memory is a
  /// copy that will be thrown away, so a write to one of them is an error.
  std::map<size_t, int64_t> run(const plan::PlannedStep& step, launch::BoundStep& bound,
                                const std::vector<std::byte*>& addresses,
                                const std::set<size_t>& copies = {});

  /// Calls `launch`, which enqueues `steps` as one graph. They get no times of their own.
  void run_merged(std::span<const size_t> steps, const std::string& label, const std::string& name,
                  const std::function<void()>& launch);
  /// Notes what a step's launch has shown, and warns once of the launch keys that an op ignores.
  void note_launch(const plan::PlannedStep& step, const launch::BoundStep& bound);

  /// Waits for the device, and throws if an `eval` has met an error there.
  void settle();
  /// The numbers of the steps that were enqueued since the last successful wait.
  const std::set<size_t>& unsettled() const { return unsettled_; }

  /// Move this stream's findings, or what it knows of the steps, into the RunOutcome.
  void report_findings();
  void report_steps();

 private:
  std::map<size_t, int64_t> launch(const plan::PlannedStep& step, launch::BoundStep& bound,
                                   const std::vector<std::byte*>& addresses,
                                   const std::set<size_t>& copies);
  std::vector<size_t> inputs_to_guard(const plan::PlannedStep& step, const launch::BoundStep& bound,
                                      const std::set<size_t>& copies) const;
  void report_changed_input(const plan::PlannedStep& step, const launch::BoundStep& bound,
                            size_t operand, bool is_copy);
  void collect_findings(const plan::PlannedStep& step);

  device::Stream& stream_;
  const RunContext& context_;
  launch::Launcher launcher_;
  StepClock clock_;
  std::vector<bool> has_run_;
  std::vector<Finding> findings_;
  std::set<size_t> unsettled_;
  std::set<size_t> with_dropped_guesses_;
};

/// Copies `count` of a declared buffer's elements, starting at `first`, to the device address `to`.
/// Errors name the buffer.
void load(device::Stream& stream, const std::string& name, const steps::InitialBuffer& contents,
          size_t first, size_t count, std::byte* to, platform::ThreadPool& pool);

/// Allocates a declared buffer on the device, and loads its initial contents.
void place(steps::Buffer& buffer, const std::string& name, device::Stream& stream,
           platform::ThreadPool& pool);

}  // namespace kerndock::run
