#pragma once

#include <array>
#include <vector>

#include "ptx/run/block.hpp"

namespace kerndock::ptx {

/// The 16 numbered barriers of a block. A barrier counts warps, and a warp arrives when its last
/// living lane does.
class Barriers {
 public:
  Barriers(Block& block, GroupQueue& ready) : block_(block), ready_(ready) {}

  void reset();
  bool is_idle() const { return in_use_ == 0; }

  /// Takes the running group, which stands at a barrier. Returns true if the group goes straight
  /// on.
  bool arrive(ThreadGroup& group, bool is_whole_block);

  /// Opens the barriers that were waiting only for threads that have now ended.
  void release();

  std::vector<const ThreadGroup*> waiting() const;

 private:
  struct Barrier {
    LaneSet partial;     // the arrived lanes of warps that have not arrived in full
    uint32_t warps = 0;  // a bit for each warp that has arrived in full
    uint32_t arrivals = 0;
    uint32_t expected = 0;  // the arrivals that open it, or 0 for every living warp
    uint32_t voters = 0;    // the threads that took part in a reduction
    uint32_t true_votes = 0;
    GroupQueue waiting;
  };

  void arrive_warp(ThreadGroup part);
  void settle(uint32_t number);
  void open(uint32_t number);

  Block& block_;
  GroupQueue& ready_;
  std::array<Barrier, 16> barriers_;
  uint32_t in_use_ = 0;  // a bit for each barrier
};

}  // namespace kerndock::ptx
