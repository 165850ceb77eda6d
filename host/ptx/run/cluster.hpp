#pragma once

// The blocks of a cluster run on one host thread, in turns, since they share memory and wait for
// one another. A launch without clusters has clusters of one block.
//
// Threads wait at an mbarrier by testing it in a loop. If a whole round of turns changes nothing,
// and nobody is looking at global memory, nothing outside the cluster can help it any more.

#include <chrono>

#include "ptx/run/scheduler.hpp"

namespace kerndock::ptx {

class Cluster {
 public:
  explicit Cluster(Grid& grid);
  Cluster(const Cluster&) = delete;
  Cluster& operator=(const Cluster&) = delete;

  void start(uint64_t cluster_number);
  uint64_t number() const { return number_; }

  /// Gives each block a turn. Call it again until the cluster has finished.
  BlockStatus run();

  size_t size() const { return schedulers_.size(); }
  Block& block(size_t rank) const { return schedulers_[rank]->block(); }

  /// These two are the halves of the cluster's barrier. The second returns those of the waiting
  /// threads for which it has opened since they arrived.
  void arrive(Block& block, const LaneSet& lanes);
  LaneSet let_pass(Block& block, const LaneSet& lanes);

 private:
  void open_if_complete();
  void handle_deadlock();

  const Grid& grid_;
  std::vector<std::unique_ptr<Scheduler>> schedulers_;  // by rank
  std::vector<LaneSet> arrived_;                        // at the barrier that has not yet opened
  uint64_t number_ = 0;
  std::optional<std::chrono::steady_clock::time_point> stuck_since_;
  /// Once one wrong byte count has been reported, later ones are not waited out.
  bool has_mended_count_ = false;
};

}  // namespace kerndock::ptx
