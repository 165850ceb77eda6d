#pragma once

#include "launch/launcher.hpp"
#include "plan/plan.hpp"
#include "run/split/cluster.hpp"
#include "run/step_clock.hpp"

namespace kerndock::run {

class KeptGraphs;

enum class Mode {
  kernels,
  sanitized,
  references,  // of Plan::reference_steps, on emu's memory
};

/// What a run of a job's steps has come to so far. It is kept up to date even if the run fails.
struct RunOutcome {
  struct Step {
    size_t runs = 0;
    /// The time of all its runs, unless a graph or streaming has merged them with others'.
    std::optional<double> ms;
  };

  explicit RunOutcome(const plan::Plan& plan) : steps(plan.step_count) {}

  /// One for each op and kernel, by PlannedStep::number.
  std::vector<Step> steps;
  std::vector<Finding> findings;
  /// The device's time for all the steps.
  std::optional<double> ms;
  /// Whether the data went through the devices in chunks.
  bool streamed = false;
  /// Why the run failed although it came to its end: a repeat's `while` was still true at its cap.
  std::string failure;
};

/// What a run needs, wherever its buffers are.
struct RunContext {
  const plan::Plan& plan;
  platform::ThreadPool& pool;
  const Observer& observer;
  Mode mode;
  RunOutcome& outcome;
  const Cluster& cluster;
  /// Null if no graph is to outlast the run.
  KeptGraphs* kept_graphs = nullptr;
  /// Null unless a timeline was asked for.
  Trace* trace = nullptr;
};

/// One stream of a job's work on one device, used by one thread at a time.
class StepStream {
 public:
  StepStream(device::Stream& stream, const RunContext& context);

  device::Stream& stream() const { return stream_; }
  device::Device& device() const { return stream_.device(); }
  StepClock& clock() { return clock_; }
  launch::Launcher& launcher() { return launcher_; }

  /// Enqueues the work on the operands at `addresses`, and gives each bounded output's real first
  /// extent, by operand. Errors name the step. `copies` are the operands whose memory is a copy
  /// that will be thrown away, so that a write to one is an error.
  std::map<size_t, int64_t> run(const plan::PlannedStep& step, launch::BoundStep& work,
                                const std::vector<std::byte*>& addresses,
                                const std::set<size_t>& copies = {});

  /// As run(), for a `launch` that enqueues these steps as one, so that they have no times.
  void run_merged(std::span<const size_t> steps, const std::string& label, const std::string& name,
                  const std::function<void()>& launch);
  /// Passes on what the user should know of a step that has run, once.
  void warn_of(const plan::PlannedStep& step, const launch::BoundStep& work);

  /// Waits for the device.
  void settle();
  /// The steps that have been enqueued since a wait last went well.
  const std::set<size_t>& unsettled() const { return unsettled_; }

  /// Moves what this stream has found and timed into the report.
  void report_findings();
  void report_times();

 private:
  std::map<size_t, int64_t> launch(const plan::PlannedStep& step, launch::BoundStep& work,
                                   const std::vector<std::byte*>& addresses,
                                   const std::set<size_t>& copies);
  std::vector<size_t> inputs_to_guard(const plan::PlannedStep& step, const launch::BoundStep& work,
                                      const std::set<size_t>& copies) const;
  void report_changed_input(const plan::PlannedStep& step, const launch::BoundStep& work,
                            size_t operand, bool is_copy);
  void collect_findings(const plan::PlannedStep& step);

  device::Stream& stream_;
  const RunContext& context_;
  launch::Launcher launcher_;
  StepClock clock_;
  std::vector<bool> has_run_;
  std::vector<Finding> findings_;
  std::set<size_t> unsettled_;
};

/// Puts `count` of a declared buffer's elements, from `first` on, at `to`. Errors name the buffer.
void load(device::Stream& stream, const std::string& name, const steps::InitialBuffer& contents,
          size_t first, size_t count, std::byte* to, platform::ThreadPool& pool);

/// Gives a declared buffer memory on the device, and its contents there.
void place(steps::Buffer& buffer, const std::string& name, device::Stream& stream,
           platform::ThreadPool& pool);

}  // namespace kerndock::run
