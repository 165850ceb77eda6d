#pragma once

#include <optional>
#include <vector>

#include "ptx/run/transfer.hpp"
#include "ptx/sanitize/barrier_watch.hpp"
#include "ptx/sanitize/order.hpp"
#include "ptx/sanitize/reporter.hpp"

namespace kerndock::ptx {

/// The sanitizer's eye on one block. The instructions tell it of all that they do.
class Watch {
 public:
  explicit Watch(Block& watched);

  void start();
  void sync_block();

  /// After the data is read.
  void read(const Transfer& transfer, const Run& run);

  /// A plain read by a whole warp, from the instruction's hinted region.
  void read_rows(const Instruction& instruction, uint32_t warp, const Rows& rows);

  /// Stores the data too, as a store of the same value must be told apart. False if the memory is
  /// private to a thread, and left to the caller.
  bool write(const Transfer& transfer, const Run& run, const WarpBytes& data);

  void before_atomic(const Transfer& transfer, const Region& region, uint32_t lane);
  void after_atomic(const Transfer& transfer, Region& region, uint32_t lane);

  /// An asynchronous copy counts as written when its thread has waited for it.
  void commit_copies(const Lanes& lanes);
  void finish_copies(const Lanes& lanes, std::optional<uint32_t> groups_left);

  Shadow& attach_shadow(Region& region) const;

  Block& block;
  StampArena& arena;
  Reporter reporter;
  Order order;
  BarrierWatch barriers;
  std::vector<uint64_t> last_atomic;  // each thread's address

 private:
  struct PendingCopy {
    const Access* access;
    Region* region;
    uint64_t offset;
    uint32_t location;
    uint32_t age = 0;  // the groups committed since, its own included
  };

  void acquire(const Transfer& transfer, const Region& region, uint32_t lane);
  void write_carefully(const Transfer& transfer, const Run& run, const WarpBytes& data);

  std::vector<std::vector<PendingCopy>> copies_;  // of each thread; empty until there is one
};

}  // namespace kerndock::ptx
