#pragma once

#include <vector>

#include "ptx/run/block.hpp"

namespace kerndock::ptx {

/// Brings together the lanes that a shuffle, a vote or another collective instruction names.
/// They may come at different times, and to different instructions of one sort.
class Rendezvous {
 public:
  Rendezvous(Block& block, GroupQueue& ready) : block_(block), ready_(ready) {}

  /// Takes the running group, which stands at such an instruction. True if any of it goes on.
  bool arrive(ThreadGroup& group);

  /// Lets go the lanes whose partners have all arrived or ended.
  void release();

  const std::vector<ThreadGroup>& waiting() const { return waiting_.groups(); }

 private:
  void offer(const Instruction& instruction, WarpExchange& exchange) const;
  void deposit(const WarpExchange& exchange);
  uint32_t lanes_naming(const ThreadGroup& group, uint32_t warp, uint32_t members) const;
  void meet(const ThreadGroup& first, uint32_t warp, uint32_t members);
  void synchronize(const WarpExchange& exchange);

  Block& block_;
  GroupQueue& ready_;
  GroupQueue waiting_;
  std::vector<WarpExchange> offers_;  // of the waiting lanes, for each warp
};

}  // namespace kerndock::ptx
