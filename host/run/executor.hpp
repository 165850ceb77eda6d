#pragma once

#include "run/graphs/repeat_graphs.hpp"
#include "run/runner.hpp"

namespace kerndock::run {

/// Goes through a plan's steps and repeats, binds each step to the buffers as they then are, and
/// hands it to a runner. A buffer gives up its memory after the last step that needs it.
class Executor {
 public:
  Executor(const RunContext& context, std::unique_ptr<Runner> runner);

  /// Returns once the devices have finished.
  void run(const Sinks& sinks = {});

  /// Some of the plan's outermost steps, on the buffers as they are.
  void run_only(std::span<const plan::PlannedStep> steps);

  steps::Buffers& buffers() { return buffers_; }

 private:
  struct Bound {
    std::shared_ptr<launch::BoundStep> work;
    std::vector<steps::Buffer*> buffers;  // of its operands
    size_t epoch = 0;
  };

  void run_to_the_end(const Sinks& sinks);
  void run(std::span<const plan::PlannedStep> steps, Replayer::Effects* effects);
  void run(const plan::PlannedStep& step, Replayer::Effects* effects);
  void run_repeat(const plan::PlannedStep& step, Replayer::Effects* effects);
  void swap_buffers(const plan::PlannedStep& step, Replayer::Effects* effects);
  void release_after(const plan::PlannedStep& step);
  RepeatGraphs* graphs_for(const plan::PlannedStep& step);
  Bound& bind(const plan::PlannedStep& step);
  steps::Scope scope(bool looks_into_buffers);

  const RunContext& context_;
  std::unique_ptr<Runner> runner_;
  steps::Buffers buffers_;
  steps::Locals locals_;
  size_t depth_ = 0;
  std::vector<Bound> bound_;
  std::optional<Recorder> recorder_;  // if this run can have graphs
  std::map<const plan::PlannedStep*, RepeatGraphs> graphs_;
};

}  // namespace kerndock::run
