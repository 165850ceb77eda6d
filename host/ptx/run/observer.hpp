#pragma once

// The interface through which the interpreter reports what a launch does. The sanitizer is an
// observer. A launch without one pays a test for null at each place that would report.

#include <cstdint>
#include <memory>
#include <optional>

#include "ptx/code/instruction.hpp"

namespace kerndock::ptx {

struct InvalidAccess;
struct MemoryRequest;
struct Region;
struct Rows;
struct Segment;
struct ThreadGroup;
struct WarpBytes;

/// Receives the events of one Block, on the host thread that runs it. A Block object runs many
/// blocks of the grid in turn, and `on_start` begins each of them.
class BlockObserver {
 public:
  virtual ~BlockObserver() = default;

  virtual void on_start() = 0;
  virtual void on_exit(const LaneSet& lanes) = 0;

  /// Threads begin to wait at a `__syncthreads`. A block that arrives as one group does not wait,
  /// so it reports only `on_block_sync`.
  virtual void on_barrier_wait(const ThreadGroup& group) = 0;

  /// A barrier for the whole block has opened.
  virtual void on_block_sync() = 0;

  /// Lanes of a warp have met at a `__syncwarp`, a shuffle or another collective instruction.
  virtual void on_warp_sync(uint32_t warp, uint32_t lanes) = 0;

  /// A warp has arrived at a barrier that waits for a given count of threads.
  virtual void on_counted_barrier_arrival(uint32_t barrier, uint32_t warp) = 0;

  /// Such a barrier has opened, and released `lanes`.
  virtual void on_counted_barrier_open(uint32_t barrier, const LaneSet& lanes) = 0;

  virtual void on_fence(const LaneSet& lanes, Scope scope) = 0;

  /// The lanes of `segment` have read their data.
  virtual void on_read(const MemoryRequest& request, const Segment& segment) = 0;

  /// A whole warp has made a plain read of `rows`, which lie in the instruction's hinted region.
  /// The fast path for loads reports this in place of `on_read`.
  virtual void on_read_rows(const Instruction& instruction, uint32_t warp, const Rows& rows) = 0;

  /// The lanes of `segment` are about to write `data`. An observer that needs to see memory between
  /// one lane's store and the next stores the data itself, and returns true.
  virtual bool on_write(const MemoryRequest& request, const Segment& segment,
                        const WarpBytes& data) = 0;

  /// These two enclose one lane's atomic update.
  virtual void before_atomic(const MemoryRequest& request, const Region& region, uint32_t lane) = 0;
  virtual void after_atomic(const MemoryRequest& request, Region& region, uint32_t lane) = 0;

  /// A lane's access is out of bounds or misaligned. Returning true skips that access, and
  /// returning false ends the launch with a fault.
  virtual bool on_invalid_access(const InvalidAccess& access) = 0;

  /// Threads close their current group of asynchronous copies.
  virtual void on_commit_copies(const LaneSet& lanes) = 0;

  /// Threads wait for all but their last `groups_left` groups of copies. Without a count they wait
  /// for every copy, committed or not.
  virtual void on_wait_for_copies(const LaneSet& lanes, std::optional<uint32_t> groups_left) = 0;
};

/// Observes one launch, by giving each Block an observer of its own.
class LaunchObserver {
 public:
  virtual ~LaunchObserver() = default;

  /// Several host threads may call this at once. The block outlives its observer.
  virtual std::unique_ptr<BlockObserver> observe(Block& block) = 0;
};

}  // namespace kerndock::ptx
