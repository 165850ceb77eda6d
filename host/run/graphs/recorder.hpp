#pragma once

#include "run/runner.hpp"

namespace kerndock::run {

/// Consecutive steps that are launched as one graph.
struct StepRange {
  explicit StepRange(std::span<const plan::PlannedStep> in_order);

  std::span<const plan::PlannedStep> steps;
  /// The range's name in messages, such as "steps[2] to steps[40]".
  std::string label;
  /// The range's name in a trace.
  std::string name;
};

/// Turns steps into a CUDA graph as they run, and remembers the steps that cannot be recorded.
///
/// The executor goes through the steps as usual, but the runner only places their buffers and
/// collects the launches. The recorder then prepares those launches, captures them into a graph and
/// launches it. Replayer uses this for repeats, and JobGraphs for the steps outside them.
class Recorder {
 public:
  /// `runner` must run the whole job in one stream.
  Recorder(Runner& runner, const RunContext& context)
      : runner_(runner), step_stream_(*runner.only_step_stream()), context_(context) {}

  StepStream& step_stream() const { return step_stream_; }
  /// Whether steps are quick enough to gain from a graph, if `count` of them took `ms` together.
  bool are_small(double ms, size_t count) const;

  /// Whether a step can be recorded, as far as is known. An op that wrongly declares itself
  /// capturable is found out only when its recording fails.
  bool can_record(const plan::PlannedStep& step) const;
  /// The number of steps whose recording has failed. It grows whenever can_record() turns false.
  size_t refusals() const { return refused_.size(); }

  /// Runs the steps that `run_steps` hands to the runner as one graph, and returns the graph. If
  /// they cannot be recorded, it launches them one by one and returns null. `old` is a graph to
  /// reuse, as for GraphRecorder::record().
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
