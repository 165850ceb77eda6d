#pragma once

#include "engine/plan.hpp"
#include "engine/report.hpp"
#include "engine/split/cluster.hpp"
#include "engine/step_clock.hpp"

namespace kerndock::engine {

enum class Mode {
  kernels,
  sanitized,
  references,  // of Plan::reference_steps, on emu's memory
};

/// What a run needs, wherever its buffers are.
struct RunContext {
  const Plan& plan;
  platform::ThreadPool& pool;
  const Observer& observer;
  Mode mode;
  /// Has an entry for each step, and is kept up to date even if the run fails.
  Report& report;
  const Cluster& cluster;
};

/// One stream of a job's work on one device, used by one thread at a time.
class Lane {
 public:
  Lane(device::Device& device, const RunContext& context);

  device::Device& device() const { return device_; }
  StepClock& clock() { return clock_; }

  /// Enqueues the work on the operands at `addresses`, and gives each bounded output's real first
  /// extent, by operand. Errors name the step.
  std::map<size_t, int64_t> run(const PlannedStep& step, Work& work,
                                const std::vector<std::byte*>& addresses);

  /// While a graph is recorded, nothing may be timed or waited for.
  void set_recording(bool on) { recording_ = on; }

  /// Moves what this lane has found and timed into the report.
  void report_findings();
  void report_times();

 private:
  std::map<size_t, int64_t> launch(const PlannedStep& step, Work& work,
                                   const std::vector<std::byte*>& addresses);
  void collect_findings(const PlannedStep& step);

  device::Device& device_;
  const RunContext& context_;
  StepClock clock_;
  std::vector<bool> has_run_;
  std::vector<device::Finding> findings_;
  bool recording_ = false;
};

/// Puts `count` of a declared buffer's elements, from `first` on, at `to`.
void load(device::Device& device, const InitialBuffer& contents, size_t first, size_t count,
          std::byte* to, platform::ThreadPool& pool);

}  // namespace kerndock::engine
