#pragma once

// Two accesses to the same memory race unless one happens before the other. Each block has a clock
// that ticks at every barrier and fence, and each access is recorded with the time on that clock.
//
// Barriers need only plain times. If the last `__syncthreads` was at time 4, every access of this
// block with an earlier time happens before all that follows. Warps keep such times too.
//
// Order that passes through memory needs vector clocks. A volatile or atomic write publishes, at
// its address, a clock of all that the writer's last fence covers. A volatile or atomic read of
// that address joins the clock into the reader's own. For example:
//
//     block 0:  data = 1;           recorded at time 1
//               __threadfence();    the clock ticks to 2
//               atomicExch(&flag)   publishes {this thread: 2} at &flag
//     block 1:  atomicAdd(&flag)    acquires that clock
//               x = data;           no race, since time 1 is before 2
//
// Without the fence nothing is published, and the read of `data` is reported.

#include <array>
#include <unordered_map>
#include <vector>

#include "ptx/code/instruction.hpp"
#include "ptx/sanitize/launch_sanitizer.hpp"

namespace kerndock::ptx {

/// Tracks which earlier accesses each thread of one block is ordered after.
class HappensBefore {
 public:
  HappensBefore(LaunchSanitizer& launch, uint32_t threads) : launch_(launch), threads_(threads) {}

  void start(uint64_t block_number);

  uint32_t block() const { return block_; }
  uint32_t now() const { return now_; }

  /// Returns whether program order and barriers alone put the recorded access before this thread's
  /// next one. This test is quick, and settles most cases.
  bool plainly_precedes(const AccessRecord& record, uint32_t thread) const {
    if (record.block != block_) return false;
    if (record.time < epoch_ || record.thread() == thread) return true;
    return record.warp() == thread / warp_size &&
           record.time < seen_of(thread, record.thread() % warp_size);
  }

  /// Does the same for each thread of a row, against the thread at the same place in the recorded
  /// row.
  bool precedes_row(const AccessRecord& record, uint32_t first_thread) const {
    if (record.block != block_) return false;
    if (record.time < epoch_ || record.thread() == first_thread) return true;
    return record.warp() == first_thread / warp_size && record.time < warp_epochs_[record.warp()];
  }

  /// Does the same for one thread, and consults the vector clocks too.
  bool precedes(const AccessRecord& record, uint32_t thread) const;

  void sync_block();
  void sync_warp(uint32_t warp, uint32_t lanes);
  void arrive_at_counted(uint32_t barrier, uint32_t warp);
  void leave_counted(uint32_t barrier, const LaneSet& lanes);

  void fence(const LaneSet& lanes, Scope scope);
  void publish(uint32_t thread, uint64_t address, bool is_global);
  /// Publishes that the block's reads before its last barrier are complete, even without a fence.
  /// Thrust's in-place algorithms rely on that.
  void publish_reads(uint32_t thread, uint64_t address);

  void acquire(uint32_t thread, uint64_t address, bool is_global);

 private:
  /// The vector clock of a thread, and the times of the last fences that it is ordered after.
  struct ThreadClock {
    VectorClock clock;
    uint32_t block_fence = 0;
    uint32_t device_fence = 0;

    void join(const ThreadClock& other);
  };

  uint32_t seen_of(uint32_t thread, uint32_t lane) const {
    return std::max(warp_epochs_[thread / warp_size], seen_.empty() ? 0 : seen_[thread][lane]);
  }

  uint64_t key(uint32_t slot) const;
  ThreadClock& clock_of(uint32_t thread);
  ThreadClock full_clock_of(uint32_t thread) const;
  VectorClock covered_by_fence(uint32_t thread, const VectorClock& clock, uint32_t fence) const;

  LaunchSanitizer& launch_;
  uint32_t threads_;
  uint32_t block_ = 0;
  uint32_t now_ = 0;
  uint32_t epoch_ = 0;  // the time of the last barrier of the whole block
  std::array<uint32_t, max_warps> warp_epochs_{};  // the time of each warp's last full meeting
  /// When each thread last met each lane of its warp. It is empty until only part of a warp meets.
  std::vector<WarpOf<uint32_t>> seen_;
  /// What every thread of the block has acquired.
  ThreadClock by_block_;
  /// What each thread has acquired since the block's last barrier. It is empty if none has acquired
  /// anything.
  std::vector<ThreadClock> by_thread_;
  /// What the warps that have arrived at each counted barrier have brought.
  std::array<ThreadClock, 16> at_barrier_;
  /// The clocks that were published for this block's threads only.
  std::unordered_map<uint64_t, VectorClock> published_;
};

}  // namespace kerndock::ptx
