#pragma once

#include <list>

#include "run/graphs/recorder.hpp"

namespace kerndock::run {

/// What the runs of one job have shown of its steps outside any repeat, and a graph for each long
/// stretch of small ones.
///
/// Every run records its stretches afresh, into the last run's graphs. That costs half of what a
/// new graph does, and no value, shape, address or code can be stale.
class JobGraphs {
 public:
  /// Before each run. `memory` is what the device allows.
  void find_stretches(const plan::Plan& plan, size_t memory);

  /// Of the stretch that begins with this step; 0 if none does.
  size_t length_at(size_t first) const;
  /// `run_steps` gives the runner that stretch's steps.
  void run(const plan::Plan& plan, size_t first, Recorder& recorder,
           const std::function<void()>& run_steps);

  /// After a run that came to its end.
  void learn(const plan::Plan& plan, const RunOutcome& outcome, const Recorder& recorder);

 private:
  struct Kept {
    size_t length = 0;
    /// Only so that the plugins and modules outlast the graph. Their job is gone.
    std::vector<std::shared_ptr<const steps::Action>> code;
    std::unique_ptr<device::Graph> graph;
  };

  /// By step: up to how many bytes of buffers it counts as small.
  std::vector<std::optional<size_t>> small_up_to_;
  std::set<size_t> refused_;
  std::map<size_t, Kept> stretches_;
};

/// The graphs of a warm host's latest jobs, all for one device. For one run at a time.
class KeptGraphs {
 public:
  /// Jobs with the same steps count as one. Null for a job that is too short to gain.
  JobGraphs* of(const plan::Plan& plan);

  /// Lets go of everything if a plugin has been reloaded, so that its old version can unload.
  void follow_reloads(size_t reloads);

 private:
  std::list<std::pair<std::string, JobGraphs>> jobs_;  // the latest first
  size_t reloads_ = 0;
};

}  // namespace kerndock::run
