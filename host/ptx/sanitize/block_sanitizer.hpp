#pragma once

#include <optional>
#include <vector>

#include "ptx/run/memory_request.hpp"
#include "ptx/sanitize/async_copies.hpp"
#include "ptx/sanitize/async_proxy.hpp"
#include "ptx/sanitize/barrier_checker.hpp"
#include "ptx/sanitize/happens_before.hpp"
#include "ptx/sanitize/value_tracker.hpp"

namespace kerndock::ptx {

class AccessChecker;

/// Checks one block as it runs. It passes barriers and fences to HappensBefore, which tracks the
/// order between threads, and accesses to global and shared memory to an AccessChecker, which
/// compares them with the earlier ones in shadow memory. A ValueTracker follows undefined values.
class BlockSanitizer final : public BlockObserver {
 public:
  /// A lock that a thread has taken with an exchange or a compare-and-swap, and not yet let go.
  struct HeldLock {
    uint64_t address = 0;
    LockState state = LockState::none;
    VectorClock observed;  // what its earlier holders have released
  };

  BlockSanitizer(LaunchSanitizer& launch_sanitizer, Block& observed);

  void on_start() override;
  void on_exit(const LaneSet& lanes) override {
    barriers_.exit(lanes);
    if (!visits_.empty()) check_visitors_have_left(lanes);
  }

  void step(const Instruction& instruction, const LaneSet& lanes) override {
    proxy_.check_accumulators(instruction, lanes);
    values_.step(instruction, lanes);
  }
  void on_guard(const Instruction& instruction, const LaneSet& lanes) override {
    values_.check_guard(instruction, lanes);
  }
  void on_control_flow(const Instruction& instruction, const LaneSet& lanes) override {
    proxy_.check_accumulators(instruction, lanes);
    values_.before_control_flow(instruction, lanes);
  }
  void run_collective(const Instruction& instruction, const WarpExchange& exchange) override;
  void on_stack_growth(uint32_t first, uint32_t end) override { values_.forget_local(first, end); }
  void on_local_copy(uint32_t to, uint32_t from, uint32_t bytes) override {
    values_.copy_local(to, from, bytes);
  }

  void on_barrier_wait(const ThreadGroup& group) override { barriers_.wait(group); }
  void on_block_sync() override;
  void on_warp_sync(uint32_t warp, uint32_t lanes) override { order.sync_warp(warp, lanes); }
  void on_counted_barrier_arrival(uint32_t barrier, uint32_t warp) override {
    order.arrive_at_counted(barrier, warp);
  }
  void on_counted_barrier_open(uint32_t barrier, const LaneSet& lanes) override {
    order.leave_counted(barrier, lanes);
  }
  void on_fence(const LaneSet& lanes, Fence fence) override;

  uint32_t take_rows(const Instruction& instruction, uint32_t warps, const Rows* rows) override;
  void on_read(const MemoryRequest& request, const Segment& segment) override;

  /// Stores the data lane by lane, because a store of the value that is already there is no race.
  bool on_write(const MemoryRequest& request, const Segment& segment,
                const WarpBytes& data) override;

  void before_atomic(const MemoryRequest& request, const Segment& segment, uint32_t lane) override;
  void after_atomic(const MemoryRequest& request, const Segment& segment, uint32_t lane,
                    const AtomicOutcome& outcome) override;
  bool on_invalid_access(const InvalidAccess& access) override;

  void on_commit(AsyncKind kind, const LaneSet& lanes) override {
    kind == AsyncKind::copy ? copies_.commit(lanes) : proxy_.commit(kind, lanes);
  }
  void on_wait(AsyncKind kind, const LaneSet& lanes, std::optional<uint32_t> groups_left) override {
    kind == AsyncKind::copy ? copies_.wait(lanes, groups_left)
                            : proxy_.wait(kind, lanes, groups_left.value_or(0));
  }

  void on_bulk_copy(const BulkCopy& copy) override;
  void on_product(const WarpgroupProduct& product) override;
  void on_proxy_fence(const LaneSet& lanes) override { proxy_.fence(lanes); }
  bool on_wrong_byte_count(const FailedWait& wait, std::string_view problem) override;
  void on_cluster_arrival(const LaneSet& lanes) override;
  void on_cluster_barrier_open() override { order.complete_phase(cluster_barrier); }
  void on_cluster_wait(const LaneSet& lanes) override;

  /// Returns the shadow memory of a global or shared region, which is made on first use.
  ShadowMemory& shadow_of(Region& region) {
    if (!region.observer_data) attach_shadow(region);
    return *static_cast<ShadowMemory*>(region.observer_data.get());
  }

  bool has_locks() const { return !locks_.empty(); }
  const HeldLock& lock_of(uint32_t thread) const { return locks_[thread]; }
  LockState lock_state(uint32_t thread) const {
    return locks_.empty() ? LockState::none : locks_[thread].state;
  }

  LaunchSanitizer& launch;
  Block& block;
  RecordStore& global_records;
  /// No access to shared memory can race with one before the block's last barrier, so these
  /// records are dropped at each, unless other blocks can reach that memory.
  RecordStore shared_records;
  FindingReporter reporter;
  HappensBefore order;
  std::vector<uint64_t> last_flag;  // the address that each thread has last polled or updated

 private:
  /// Rows of a shared variable that whole warps have read since the last barrier. Most such reads
  /// are followed by another barrier before any write, and never need to be recorded.
  struct PostponedRead {
    const Access* access;
    uint32_t location;
    uint32_t time;
    uint32_t warps;
    /// The rows of a fixed access, by warp. Those of any other are copied to `postponed_rows`.
    const FixedRows* fixed;
  };

  struct SharedShadow : ShadowMemory {
    explicit SharedShadow(Region& variable);

    Region& region;
    bool is_all_defined = false;
    /// Whether it has records since the last barrier, after which reads are recorded at once.
    bool has_records = false;
    std::vector<PostponedRead> postponed;
    std::vector<Rows> postponed_rows;
  };

  /// The last access by one warp of another block to this one's shared memory, or the last bulk
  /// copy from there that ends at one mbarrier.
  struct Visit {
    AccessRecord record;
    uint64_t address;
    std::optional<Completion> end_of_copy;
  };

  void attach_shadow(Region& region);
  void drop_shared_records();
  /// Must come before any record is made for a region.
  void record_postponed(Region& region);
  bool postpone(const Instruction& instruction, SharedShadow& shadow, uint32_t warps,
                const Rows* rows);
  uint32_t take_read_rows(const Instruction& instruction, Region& region, uint32_t warps,
                          const Rows* rows);
  uint32_t take_written_rows(const Instruction& instruction, Region& region, uint32_t warps,
                             const Rows* rows);

  AccessChecker checker_for(const MemoryRequest& request, Region& region, bool writes);
  void check_not_in_flight(const MemoryRequest& request, const Segment& segment, bool writes);
  void check_writable(const MemoryRequest& request, const Segment& segment);
  void start_copies(const MemoryRequest& request, const Segment& segment, const WarpBytes& data);
  void land(const AsyncCopies::Copy& copy);
  void read_flags(const MemoryRequest& request, const Segment& segment);
  void before_flag_write(const MemoryRequest& request, const Region& region, uint32_t lane);
  void complete_phase(uint64_t mbarrier);
  Scope reach_of(const Access& access, const Region& region) const;
  /// Returns the key under which clocks are published at an address.
  uint64_t flag_at(uint64_t address, const Region& region);
  /// Makes the checks of an ordinary access to shared memory that concern other blocks or work.
  void check_shared(const MemoryRequest& request, const Segment& segment, bool writes);

  // In block_sanitizer_hopper.cpp.
  BlockSanitizer& owner_of(const Region& region);
  void check_owner_is_present(const MemoryRequest& request, const Segment& segment,
                              std::optional<Completion> end_of_copy = {});
  void check_visitors_have_left(const LaneSet& lanes);
  void check_against_async_work(const MemoryRequest& request, const Segment& segment, bool writes);
  void check_async_access(const Instruction& instruction, uint32_t thread, RegionOffset place,
                          uint32_t bytes, AccessRole role);

  BarrierChecker barriers_;
  ValueTracker values_;
  AsyncCopies copies_;
  AsyncProxyChecker proxy_{block, order, reporter};
  std::map<std::pair<uint32_t, uint64_t>, Visit> visits_;  // by rank, and warp or mbarrier
  std::vector<SharedShadow*> shared_;
  std::vector<HeldLock> locks_;  // by thread; empty until one takes a lock
};

}  // namespace kerndock::ptx
