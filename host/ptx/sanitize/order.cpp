#include "ptx/sanitize/order.hpp"

#include <algorithm>

namespace kerndock::ptx {
namespace {

constexpr uint32_t first_time = 1;

// A block's keys: its threads, then their strong accesses alone, its warps, itself, and its
// reads alone.
constexpr uint32_t strong_slots = max_block_threads;
constexpr uint32_t warp_slots = 2 * max_block_threads;
constexpr uint32_t block_slot = warp_slots + max_warps;

constexpr uint32_t reads_slot = block_slot + 1;

uint64_t key_of(uint32_t block, uint32_t slot) { return uint64_t{block} << 12 | slot; }

bool knows(const Knowledge& known, const Stamp& stamp) {
  if (known.empty()) return false;
  const auto covers = [&](uint32_t slot) { return stamp.time < known[key_of(stamp.block, slot)]; };
  return covers(block_slot) || covers(stamp.thread()) || covers(warp_slots + stamp.warp()) ||
         (is_strong(stamp.role()) && covers(strong_slots + stamp.thread())) ||
         (is_read(stamp.role()) && covers(reads_slot));
}

}  // namespace

void Order::Learned::join(const Learned& other) {
  known.join(other.known);
  block_fence = std::max(block_fence, other.block_fence);
  device_fence = std::max(device_fence, other.device_fence);
}

void Order::start(uint64_t block_number) {
  block_ = block_number % UINT32_MAX + 1;
  now_ = epoch_ = first_time;
  warp_epochs_ = {};
  seen_.clear();
  by_block_ = {};
  by_thread_.clear();
  at_named_ = {};
  if (!published_.empty()) published_.clear();
}

uint64_t Order::key(uint32_t slot) const { return key_of(block_, slot); }

Order::Learned& Order::learned_by(uint32_t thread) {
  by_thread_.resize(threads_);
  return by_thread_[thread];
}

Order::Learned Order::all_learned_by(uint32_t thread) const {
  Learned all = by_block_;
  if (!by_thread_.empty()) all.join(by_thread_[thread]);
  return all;
}

bool Order::precedes(const Stamp& stamp, uint32_t thread) const {
  return plainly_precedes(stamp, thread) || knows(by_block_.known, stamp) ||
         (!by_thread_.empty() && knows(by_thread_[thread].known, stamp));
}

void Order::sync_block() {
  epoch_ = ++now_;
  for (const Learned& learned : by_thread_) by_block_.join(learned);
  by_thread_.clear();
}

void Order::sync_warp(uint32_t warp, uint32_t lanes) {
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
  Learned all;
  for (const uint32_t lane : Bits(lanes)) all.join(by_thread_[first + lane]);
  for (const uint32_t lane : Bits(lanes)) by_thread_[first + lane] = all;
}

void Order::arrive_at_named(uint32_t barrier, uint32_t warp) {
  Learned& gathered = at_named_[barrier];
  gathered.known.raise(key(warp_slots + warp), ++now_);
  const size_t end = std::min<size_t>((warp + 1) * warp_size, by_thread_.size());
  for (size_t thread = warp * warp_size; thread < end; ++thread) gathered.join(by_thread_[thread]);
}

void Order::leave_named(uint32_t barrier, const Lanes& lanes) {
  // All that a waiting thread knew went into the barrier with it.
  lanes.for_each([&](uint32_t thread) { learned_by(thread) = at_named_[barrier]; });
  at_named_[barrier] = {};
}

void Order::fence(const Lanes& lanes, Scope scope) {
  ++now_;
  lanes.for_each([&](uint32_t thread) {
    Learned& learned = learned_by(thread);
    learned.block_fence = now_;
    if (scope == Scope::device) learned.device_fence = now_;
  });
}

Knowledge Order::covered_by_fence(uint32_t thread, const Knowledge& known, uint32_t fence) const {
  const uint32_t warp = thread / warp_size;
  const uint32_t of_block = std::min(epoch_, fence);
  const uint32_t of_warp = std::min(warp_epochs_[warp], fence);
  // The write itself is covered too: whoever sees it may go on to reset the flag.
  Knowledge covered(key(strong_slots + thread), now_ + 1);
  covered.raise(key(block_slot), of_block);
  if (of_warp > of_block) covered.raise(key(warp_slots + warp), of_warp);
  for (uint32_t lane = 0; lane < warp_size; ++lane) {
    const uint32_t other = warp * warp_size + lane;
    const uint32_t seen = other == thread ? fence : std::min(seen_of(thread, lane), fence);
    if (seen > std::max(of_block, of_warp)) covered.raise(key(other), seen);
  }
  covered.join(known);
  return covered;
}

void Order::publish(uint32_t thread, uint64_t address, bool is_global) {
  const Learned learned = all_learned_by(thread);
  const uint32_t device_fence = is_global ? learned.device_fence : 0;
  if (device_fence != 0)
    launch_.publish(address, covered_by_fence(thread, learned.known, device_fence));
  if (learned.block_fence > device_fence) {
    published_[address].join(covered_by_fence(thread, learned.known, learned.block_fence));
  }
}

void Order::publish_reads(uint32_t thread, uint64_t address) {
  if (epoch_ == first_time) return;
  Knowledge known = all_learned_by(thread).known;
  known.raise(key(reads_slot), epoch_);
  launch_.publish(address, known);
}

void Order::acquire(uint32_t thread, uint64_t address, bool is_global) {
  if (const auto found = published_.find(address); found != published_.end()) {
    learned_by(thread).known.join(found->second);
  }
  if (!is_global) return;
  if (const Knowledge known = launch_.published_at(address); !known.empty()) {
    learned_by(thread).known.join(known);
  }
}

}  // namespace kerndock::ptx
