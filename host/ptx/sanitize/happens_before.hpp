#pragma once

#include <array>
#include <unordered_map>
#include <vector>

#include "ptx/code/instruction.hpp"
#include "ptx/sanitize/launch_sanitizer.hpp"

namespace kerndock::ptx {

/// Which earlier accesses each thread of a block is ordered after.
///
/// The block's clock ticks at every barrier and fence. Barriers are kept as plain times. All else
/// travels as VectorClock: a volatile or atomic write publishes what a fence before it covers, and
/// a volatile or atomic read of that address acquires it.
class HappensBefore {
 public:
  HappensBefore(LaunchSanitizer& launch, uint32_t threads) : launch_(launch), threads_(threads) {}

  void start(uint64_t block_number);

  uint32_t block() const { return block_; }
  uint32_t now() const { return now_; }

  /// By program order and barriers alone, which is quick to tell.
  bool plainly_precedes(const AccessRecord& record, uint32_t thread) const {
    if (record.block != block_) return false;
    if (record.time < epoch_ || record.thread() == thread) return true;
    return record.warp() == thread / warp_size &&
           record.time < seen_of(thread, record.thread() % warp_size);
  }

  /// The same for each thread of a row, against the thread in its place in the stamp's row.
  bool precedes_row(const AccessRecord& record, uint32_t first_thread) const {
    return record.block == block_ && (record.time < epoch_ || record.thread() == first_thread ||
                                      (record.warp() == first_thread / warp_size &&
                                       record.time < warp_epochs_[record.warp()]));
  }

  bool precedes(const AccessRecord& record, uint32_t thread) const;

  void sync_block();
  void sync_warp(uint32_t warp, uint32_t lanes);
  void arrive_at_counted(uint32_t barrier, uint32_t warp);
  void leave_counted(uint32_t barrier, const LaneSet& lanes);

  void fence(const LaneSet& lanes, Scope scope);
  void publish(uint32_t thread, uint64_t address, bool is_global);
  /// Reads before a barrier are over, fence or no fence. Thrust's work in place counts on that.
  void publish_reads(uint32_t thread, uint64_t address);

  void acquire(uint32_t thread, uint64_t address, bool is_global);

 private:
  /// What a thread has learned from others, and the time of the last fence that it is after.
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
  std::array<uint32_t, max_warps> warp_epochs_{};
  /// When each thread last met each lane of its warp. It is empty until only part of a warp meets.
  std::vector<WarpOf<uint32_t>> seen_;
  ThreadClock by_block_;
  std::vector<ThreadClock> by_thread_;  // since the last barrier of the block; empty if nothing
  std::array<ThreadClock, 16> at_barrier_;
  std::unordered_map<uint64_t, VectorClock> published_;  // for this block's threads only
};

}  // namespace kerndock::ptx
