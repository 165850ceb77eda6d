#pragma once

#include "tuning/candidate_evaluator.hpp"
#include "tuning/compiler_pool.hpp"
#include "tuning/explore.hpp"

namespace kerndock::tuning {

/// Finds and stores the best configuration of each of a job's steps.
///
/// The tuner runs in the command and keeps all results, so a candidate that ruins the worker loses
/// nothing. For each step, explore() chooses batches of configurations, a CompilerPool compiles
/// each batch, a CandidateEvaluator has the worker verify and time them one by one, and a Journal
/// records the trials. The fastest few then meet in a final, whose winner is stored.
class Tuner {
 public:
  struct Options {
    Budget budget;
    std::optional<double> timeout_seconds;
    /// Only the steps with this name or place are tuned. An empty text means all of them.
    std::string step;
  };

  /// Asks the worker for the job's tunable steps. `request` must have the job's text.
  Tuner(worker::Supervisor& supervisor, engine::RunRequest request, Options options,
        Observer observer);

  const protocol::MeasuredDevice& device() const { return device_; }
  const std::vector<StepToTune>& steps() const { return steps_; }

  protocol::TunedStep tune(const StepToTune& step);

 private:
  class StepTuning;

  worker::Supervisor& supervisor_;
  engine::RunRequest request_;
  Options options_;
  Observer observer_;
  protocol::MeasuredDevice device_;
  std::vector<StepToTune> steps_;
  CompilerPool compilers_;
};

}  // namespace kerndock::tuning
