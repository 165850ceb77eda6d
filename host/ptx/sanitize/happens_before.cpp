#include "ptx/sanitize/happens_before.hpp"

#include <algorithm>

namespace kerndock::ptx {
namespace {

constexpr uint32_t first_time = 1;

// A key of a vector clock is a block's number and a slot. The slots stand, in this order, for each
// thread's accesses, each thread's strong accesses alone, each warp's accesses, the whole block's,
// and the whole block's reads alone.
constexpr uint32_t strong_slots = max_block_threads;
constexpr uint32_t warp_slots = 2 * max_block_threads;
constexpr uint32_t block_slot = warp_slots + max_warps;

constexpr uint32_t reads_slot = block_slot + 1;

uint64_t key_of(uint32_t block, uint32_t slot) { return uint64_t{block} << 12 | slot; }

bool covers_access(const VectorClock& clock, const AccessRecord& record) {
  if (clock.empty()) return false;
  const auto covers = [&](uint32_t slot) {
    return record.time < clock[key_of(record.block, slot)];
  };
  return covers(block_slot) || covers(record.thread()) || covers(warp_slots + record.warp()) ||
         (is_strong(record.role()) && covers(strong_slots + record.thread())) ||
         (is_read(record.role()) && covers(reads_slot));
}

}  // namespace

void HappensBefore::ThreadClock::join(const ThreadClock& other) {
  clock.join(other.clock);
  block_fence = std::max(block_fence, other.block_fence);
  device_fence = std::max(device_fence, other.device_fence);
}

void HappensBefore::start(uint64_t block_number) {
  block_ = block_number % UINT32_MAX + 1;
  now_ = epoch_ = first_time;
  warp_epochs_ = {};
  seen_.clear();
  by_block_ = {};
  by_thread_.clear();
  at_barrier_ = {};
  if (!published_.empty()) published_.clear();
}

uint64_t HappensBefore::key(uint32_t slot) const { return key_of(block_, slot); }

HappensBefore::ThreadClock& HappensBefore::clock_of(uint32_t thread) {
  by_thread_.resize(threads_);
  return by_thread_[thread];
}

HappensBefore::ThreadClock HappensBefore::full_clock_of(uint32_t thread) const {
  ThreadClock all = by_block_;
  if (!by_thread_.empty()) all.join(by_thread_[thread]);
  return all;
}

bool HappensBefore::precedes(const AccessRecord& record, uint32_t thread) const {
  return plainly_precedes(record, thread) || covers_access(by_block_.clock, record) ||
         (!by_thread_.empty() && covers_access(by_thread_[thread].clock, record));
}

void HappensBefore::sync_block() {
  epoch_ = ++now_;
  for (const ThreadClock& thread_clock : by_thread_) by_block_.join(thread_clock);
  by_thread_.clear();
}

void HappensBefore::sync_warp(uint32_t warp, uint32_t lanes) {
  const uint32_t first = warp * warp_size;
  ++now_;
  if (lanes == all_lanes) {
    warp_epochs_[warp] = now_;
  } else {
    seen_.resize(threads_);
    WarpOf<uint32_t> seen{};
    for (const uint32_t lane : Bits(lanes)) {
      for (uint32_t i = 0; i < warp_size; ++i) seen[i] = std::max(seen[i], seen_[first + lane][i]);
      seen[lane] = now_;
    }
    for (const uint32_t lane : Bits(lanes)) seen_[first + lane] = seen;
  }
  if (by_thread_.empty()) return;
  ThreadClock all;
  for (const uint32_t lane : Bits(lanes)) all.join(by_thread_[first + lane]);
  for (const uint32_t lane : Bits(lanes)) by_thread_[first + lane] = all;
}

void HappensBefore::arrive_at_counted(uint32_t barrier, uint32_t warp) {
  ThreadClock& gathered = at_barrier_[barrier];
  gathered.clock.raise(key(warp_slots + warp), ++now_);
  const size_t end = std::min<size_t>((warp + 1) * warp_size, by_thread_.size());
  for (size_t thread = warp * warp_size; thread < end; ++thread) gathered.join(by_thread_[thread]);
}

void HappensBefore::leave_counted(uint32_t barrier, const LaneSet& lanes) {
  // All that a waiting thread knew went into the barrier with it.
  lanes.for_each([&](uint32_t thread) { clock_of(thread) = at_barrier_[barrier]; });
  at_barrier_[barrier] = {};
}

void HappensBefore::fence(const LaneSet& lanes, Scope scope) {
  ++now_;
  lanes.for_each([&](uint32_t thread) {
    ThreadClock& thread_clock = clock_of(thread);
    thread_clock.block_fence = now_;
    if (scope == Scope::device) thread_clock.device_fence = now_;
  });
}

/// Returns the clock of all that a thread was ordered after when it passed the fence at time
/// `fence`.
VectorClock HappensBefore::covered_by_fence(uint32_t thread, const VectorClock& clock,
                                            uint32_t fence) const {
  const uint32_t warp = thread / warp_size;
  const uint32_t of_block = std::min(epoch_, fence);
  const uint32_t of_warp = std::min(warp_epochs_[warp], fence);
  // The write itself is covered too: whoever sees it may go on to reset the flag.
  VectorClock covered(key(strong_slots + thread), now_ + 1);
  covered.raise(key(block_slot), of_block);
  if (of_warp > of_block) covered.raise(key(warp_slots + warp), of_warp);
  for (uint32_t lane = 0; lane < warp_size; ++lane) {
    const uint32_t other = warp * warp_size + lane;
    const uint32_t seen = other == thread ? fence : std::min(seen_of(thread, lane), fence);
    if (seen > std::max(of_block, of_warp)) covered.raise(key(other), seen);
  }
  covered.join(clock);
  return covered;
}

void HappensBefore::publish(uint32_t thread, uint64_t address, bool is_global) {
  const ThreadClock thread_clock = full_clock_of(thread);
  const uint32_t device_fence = is_global ? thread_clock.device_fence : 0;
  if (device_fence != 0)
    launch_.publish(address, covered_by_fence(thread, thread_clock.clock, device_fence));
  if (thread_clock.block_fence > device_fence) {
    published_[address].join(
        covered_by_fence(thread, thread_clock.clock, thread_clock.block_fence));
  }
}

void HappensBefore::publish_reads(uint32_t thread, uint64_t address) {
  if (epoch_ == first_time) return;
  VectorClock clock = full_clock_of(thread).clock;
  clock.raise(key(reads_slot), epoch_);
  launch_.publish(address, clock);
}

void HappensBefore::acquire(uint32_t thread, uint64_t address, bool is_global) {
  if (const auto found = published_.find(address); found != published_.end()) {
    clock_of(thread).clock.join(found->second);
  }
  if (!is_global) return;
  if (const VectorClock clock = launch_.published_at(address); !clock.empty()) {
    clock_of(thread).clock.join(clock);
  }
}

}  // namespace kerndock::ptx
