#pragma once

#include <list>

#include "run/graphs/recorder.hpp"

namespace kerndock::run {

/// The graphs for one job's steps outside any repeat, which pay when a warm host runs the job
/// again.
///
/// A run that launches steps one by one times each of them. In the next run, each long stretch of
/// small steps goes into one graph. For example, a job of 40 tiny kernels makes 40 launches in its
/// first run, and launches one graph in each later run.
///
/// Every run records its stretches afresh, into the previous run's graphs. That costs half as much
/// as making a new graph, and no value, shape, address or code can be stale.
class JobGraphs {
 public:
  /// Chooses the stretches for the coming run. `memory` is the device's memory limit.
  void find_stretches(const plan::Plan& plan, size_t memory);

  /// Returns the length of the stretch that begins at step `first`, or 0 if none begins there.
  size_t length_at(size_t first) const;
  /// Runs the stretch that begins at step `first` as a graph. `run_steps` must hand that stretch's
  /// steps to the runner.
  void run(const plan::Plan& plan, size_t first, Recorder& recorder,
           const std::function<void()>& run_steps);

  /// Notes which steps were small and which could not be recorded, after a run that reached its
  /// end.
  void learn(const plan::Plan& plan, const RunOutcome& outcome, const Recorder& recorder);

 private:
  /// One stretch and its graph.
  struct Kept {
    size_t length = 0;
    /// The actions are held only to keep their plugins and modules loaded while the graph exists.
    /// The job that they refer to is gone.
    std::vector<std::shared_ptr<const steps::Action>> code;
    std::unique_ptr<device::Graph> graph;
  };

  /// For each step, the largest total size of its buffers at which it still goes into a graph. It
  /// is nullopt for a step that is not known to be small.
  std::vector<std::optional<size_t>> small_up_to_;
  /// The indexes of the steps that could not be recorded.
  std::set<size_t> refused_;
  /// The stretches, by the index of their first step.
  std::map<size_t, Kept> stretches_;
};

/// The graphs of a warm host's latest jobs, all for one device. Only one run may use it at a time.
class KeptGraphs {
 public:
  /// Returns the graphs of a plan's job, or null if the job is too short to gain from any. Jobs
  /// with the same steps count as one.
  JobGraphs* of(const plan::Plan& plan);

  /// Drops all graphs if the number of plugin reloads has changed, so that the old version of a
  /// plugin can unload.
  void follow_reloads(size_t reloads);

 private:
  /// Each job's outline and graphs, with the most recently run job first.
  std::list<std::pair<std::string, JobGraphs>> jobs_;
  size_t reloads_ = 0;
};

}  // namespace kerndock::run
