#pragma once

// Bulk copies and `wgmma` run on by themselves, and belong to no thread. Each gets a Completion,
// and every 16 bytes of shared memory remember the last such work that wrote them and those that
// read them. A thread may touch those bytes, or start more work on them, once it follows the
// completions:
//
//     producer                    consumer
//     bulk copy to tile  (c1)
//                                 wait at `full`         now follows c1
//                                 wgmma on tile  (c2)
//                                 wgmma.wait_group       now follows c2
//                                 arrive at `empty`
//     wait at `empty`                                    now follows c1 and c2
//     bulk copy to tile
//
// In the other direction, such work sees a thread's ordinary store only after a fence.proxy.async.

#include <deque>

#include "ptx/run/async_work.hpp"
#include "ptx/run/memory_request.hpp"
#include "ptx/sanitize/happens_before.hpp"

namespace kerndock::ptx {

/// The asynchronous work on one block's shared memory and accumulators.
class AsyncProxyChecker {
 public:
  /// One bulk copy or product.
  struct Work {
    Completion completion;
    uint32_t location = 0;
    uint32_t thread = 0;
    uint64_t block = 0;
    bool is_product = false;
  };

  /// A thread of any block of the cluster that touches this block's memory, or starts work on it.
  struct Accessor {
    const HappensBefore& order;
    FindingReporter& reporter;
    Block& block;
    uint32_t thread;
    uint32_t location;
    /// Completes "thread 3 of block 0 ... the place".
    std::string_view action;
  };

  AsyncProxyChecker(Block& block, HappensBefore& order, FindingReporter& reporter)
      : block_(block), order_(order), reporter_(reporter) {}

  void start();

  /// Checks an access against the work on its bytes. `address` is in this block's own terms.
  void check(const Accessor& accessor, uint64_t address, uint32_t bytes, bool writes);
  /// These three follow this block's ordinary stores. `check_fenced` reports work that reads one
  /// before a fence.proxy.async has covered it.
  void note_store(uint32_t thread, uint32_t location, uint64_t address, uint32_t bytes);
  void check_fenced(const Accessor& accessor, uint64_t address);
  void fence(const LaneSet& lanes);

  /// Makes `work` the one that the next calls of `record` are about.
  void begin(const Work& work);
  void record(uint64_t address, bool writes);

  /// The work that a thread or a warpgroup commits in groups.
  void join_group(AsyncKind kind, uint32_t first_thread, Completion completion);
  void commit(AsyncKind kind, const LaneSet& lanes);
  void wait(AsyncKind kind, const LaneSet& lanes, uint32_t groups_left);

  /// Marks the accumulators of the product that has just begun.
  void hold_accumulators(const WarpgroupProduct& product);
  /// Reports an instruction that uses one before it is waited for. A mere copy stays in flight.
  void check_accumulators(const Instruction& instruction, const LaneSet& lanes);

 private:
  /// The numbers are indexes into `work_`, plus one.
  struct Chunk {
    uint32_t writer = 0;
    std::array<uint32_t, 5> readers{};
    AccessRecord unfenced{};
  };

  struct Groups {
    Completion open;
    std::deque<Completion> committed;
    uint32_t awaited_time = 0;
  };

  Chunk& chunk_at(uint64_t address);
  void check_against(const Accessor& accessor, uint64_t address, uint32_t number, bool has_written);
  Groups& groups_of(AsyncKind kind, uint32_t thread);
  uint32_t& holder_of(Operand accumulator, uint32_t warp);

  Block& block_;
  HappensBefore& order_;
  FindingReporter& reporter_;
  std::vector<Work> work_;
  std::vector<Chunk> chunks_;
  std::vector<uint32_t> unfenced_;  // the chunks that have such a store
  /// The last thread that was found to follow each piece of work, which spares most lookups.
  std::vector<std::pair<const HappensBefore*, uint32_t>> last_followers_;
  std::map<uint32_t, Groups> bulk_groups_;  // by thread
  std::array<Groups, max_warps / warpgroup_warps> product_groups_;
  /// For each slot of a register and each warp, the number of the product that is to write it.
  std::vector<uint32_t> holders_;
};

}  // namespace kerndock::ptx
