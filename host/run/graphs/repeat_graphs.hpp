#pragma once

#include "run/graphs/replayer.hpp"

namespace kerndock::run {

/// Runs a repeat's passes, with a Replayer for each stretch of its body that can be recorded. The
/// other steps run plainly between those.
class RepeatGraphs {
 public:
  /// How the executor does the two halves of a pass. Effects are as for Replayer::Pass.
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

  /// Runs between 1 and `most` passes, and says how many.
  size_t advance(size_t most);

 private:
  struct Part {
    std::span<const plan::PlannedStep> steps;
    std::unique_ptr<Replayer> replayer;  // null for steps that cannot be recorded
  };

  void divide();
  std::unique_ptr<Replayer> make_replayer(std::span<const plan::PlannedStep> steps);

  const plan::PlannedStep& repeat_;
  Body body_;
  Recorder& recorder_;
  steps::Buffers& buffers_;
  RunOutcome& outcome_;
  std::vector<Part> parts_;
  std::optional<size_t> refusals_;  // the recorder's, when the body was divided
};

}  // namespace kerndock::run
