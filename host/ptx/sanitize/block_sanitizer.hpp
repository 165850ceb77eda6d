#pragma once

#include <optional>
#include <vector>

#include "ptx/run/memory_request.hpp"
#include "ptx/sanitize/barrier_checker.hpp"
#include "ptx/sanitize/happens_before.hpp"
#include "ptx/sanitize/launch_sanitizer.hpp"

namespace kerndock::ptx {

/// Checks one block as it runs. It passes barriers and fences to HappensBefore, which tracks the
/// order between threads, and memory accesses to an AccessChecker, which compares them with the
/// earlier ones in shadow memory. Only global and shared memory are checked, since the other spaces
/// are private to a thread or constant.
class BlockSanitizer final : public BlockObserver {
 public:
  BlockSanitizer(LaunchSanitizer& launch_sanitizer, Block& observed);

  void on_start() override;
  void on_exit(const LaneSet& lanes) override { barriers_.exit(lanes); }

  void on_barrier_wait(const ThreadGroup& group) override { barriers_.wait(group); }
  void on_block_sync() override;
  void on_warp_sync(uint32_t warp, uint32_t lanes) override { order.sync_warp(warp, lanes); }
  void on_counted_barrier_arrival(uint32_t barrier, uint32_t warp) override {
    order.arrive_at_counted(barrier, warp);
  }
  void on_counted_barrier_open(uint32_t barrier, const LaneSet& lanes) override {
    order.leave_counted(barrier, lanes);
  }
  void on_fence(const LaneSet& lanes, Scope scope) override { order.fence(lanes, scope); }

  void on_read(const MemoryRequest& request, const Segment& segment) override;
  void on_read_rows(const Instruction& instruction, uint32_t warp, const Rows& rows) override;

  /// Stores the data lane by lane, because a store of the value that is already there is no race.
  bool on_write(const MemoryRequest& request, const Segment& segment,
                const WarpBytes& data) override;

  void before_atomic(const MemoryRequest& request, const Region& region, uint32_t lane) override;
  void after_atomic(const MemoryRequest& request, Region& region, uint32_t lane) override;
  bool on_invalid_access(const InvalidAccess& access) override;

  /// An asynchronous copy counts as written only when its thread has waited for it.
  void on_commit_copies(const LaneSet& lanes) override;
  void on_wait_for_copies(const LaneSet& lanes, std::optional<uint32_t> groups_left) override;

  /// Returns the region's shadow memory, which is made on first use.
  ShadowMemory& shadow_of(Region& region) const {
    if (!region.observer_data) attach_shadow(region);
    return *static_cast<ShadowMemory*>(region.observer_data.get());
  }

  LaunchSanitizer& launch;
  Block& block;
  RecordArena& arena;
  FindingReporter reporter;
  HappensBefore order;
  std::vector<uint64_t> last_atomic;  // the address of each thread's latest atomic update

 private:
  /// An asynchronous copy that its thread has not yet waited for.
  struct PendingCopy {
    const Access* access;
    Region* region;
    uint64_t offset;
    uint32_t location;
    uint32_t age = 0;  // the groups committed since, its own included
  };

  void attach_shadow(Region& region) const;
  void acquire(const MemoryRequest& request, const Region& region, uint32_t lane);
  void write_carefully(const MemoryRequest& request, const Segment& segment, const WarpBytes& data);

  BarrierChecker barriers_;
  std::vector<std::vector<PendingCopy>> copies_;  // by thread; empty until the first copy
};

}  // namespace kerndock::ptx
