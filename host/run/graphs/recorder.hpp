#pragma once

#include "run/runner.hpp"

namespace kerndock::run {

/// Steps that follow each other, taken as one.
struct StepRange {
  explicit StepRange(std::span<const plan::PlannedStep> in_order);

  std::span<const plan::PlannedStep> steps;
  /// "steps[2] to steps[40]"
  std::string label;
  /// For a trace.
  std::string name;
};

/// Turns steps into CUDA graphs as they run, and learns which ops will not have that.
class Recorder {
 public:
  /// `runner` has only one stream.
  Recorder(Runner& runner, const RunContext& context)
      : runner_(runner), step_stream_(*runner.only_step_stream()), context_(context) {}

  StepStream& step_stream() const { return step_stream_; }
  /// Whether steps are quick enough to gain from a graph, if `count` of them took `ms` together.
  bool are_small(double ms, size_t count) const;

  /// As far as is known: an op may have declared itself capturable in error.
  bool can_record(const plan::PlannedStep& step) const;
  /// Grows whenever that becomes false of a step.
  size_t refusals() const { return refused_.size(); }

  /// Runs as one graph whatever `run_steps` gives the runner, and returns the graph. If that cannot
  /// be recorded, it runs plainly and there is none. `old` is as for GraphRecorder::record.
  std::unique_ptr<device::Graph> run(const StepRange& stretch,
                                     const std::function<void()>& run_steps,
                                     std::unique_ptr<device::Graph> old = nullptr);

 private:
  void gather(PendingLaunches& backlog, const std::function<void()>& run_steps);
  void enqueue(device::Stream& captured, const PendingLaunches::Run& run);

  Runner& runner_;
  StepStream& step_stream_;
  const RunContext& context_;
  std::set<const plan::PlannedStep*> refused_;
};

}  // namespace kerndock::run
