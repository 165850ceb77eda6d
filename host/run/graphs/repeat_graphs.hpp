#pragma once

#include "run/graphs/replayer.hpp"

namespace kerndock::run {

/// Runs a repeat's passes, with a Replayer for each stretch of its body that can be recorded. The
/// other steps are launched one by one between those stretches.
///
/// For example, if the body is `a b c d X e f g h` and `X` cannot be recorded, a pass is one graph,
/// then `X`, then another graph. If the whole body can be recorded, one graph holds many passes.
class RepeatGraphs {
 public:
  /// The executor's functions for the two halves of a pass: running steps, and swapping buffers.
  /// Their Effects argument is as for Replayer::Pass.
  struct Body {
    std::function<void(std::span<const plan::PlannedStep>, Replayer::Effects*)> run;
    std::function<void(Replayer::Effects*)> swap;
  };

  RepeatGraphs(const plan::PlannedStep& repeat, Body body, Recorder& recorder,
               steps::Buffers& buffers, RunOutcome& outcome)
      : repeat_(repeat),
        body_(std::move(body)),
        recorder_(recorder),
        buffers_(buffers),
        outcome_(outcome) {}
  RepeatGraphs(const RepeatGraphs&) = delete;
  RepeatGraphs& operator=(const RepeatGraphs&) = delete;

  /// Runs between 1 and `most` passes, and returns how many it ran.
  size_t advance(size_t most);

 private:
  /// A stretch of the body in which either every step or no step can be recorded.
  struct Part {
    std::span<const plan::PlannedStep> steps;
    /// This is null for steps that cannot be recorded.
    std::unique_ptr<Replayer> replayer;
  };

  void divide();
  std::unique_ptr<Replayer> make_replayer(std::span<const plan::PlannedStep> steps);

  const plan::PlannedStep& repeat_;
  Body body_;
  Recorder& recorder_;
  steps::Buffers& buffers_;
  RunOutcome& outcome_;
  std::vector<Part> parts_;
  /// The recorder's count of refusals when the body was last divided.
  std::optional<size_t> refusals_;
};

}  // namespace kerndock::run
