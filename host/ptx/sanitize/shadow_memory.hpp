#pragma once

// Shadow memory remembers who last touched each piece of global and shared memory, so that a new
// access can be compared with the earlier ones.
//
// Each kilobyte has a ShadowPage, which is divided into cells. For each cell the page keeps up to
// five AccessRecords, in arrays called planes: the last plain write, two reads, and two volatile or
// atomic writes. Of many concurrent accesses it keeps the two whose threads are furthest apart,
// because a later access that races with any of them nearly always races with one of those.
//
// For example, thread 0 writes `tile[5]`, and the `writes` plane of that cell records (block 1,
// time 3, thread 0). Thread 40 then reads `tile[5]` and finds the record. If a `__syncthreads` has
// moved the block's clock past time 3, the read is recorded in `reads`. Otherwise it is also
// reported as a race.
//
// Cells are as wide as the narrowest access so far, and are split when a narrower one comes. While
// a page sees only whole rows of 16 threads that touch consecutive elements, it is striped: one
// cell covers a row's elements and holds the record of the row's first thread.

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <vector>

#include "platform/pages.hpp"
#include "ptx/code/lanes.hpp"
#include "ptx/memory.hpp"

namespace kerndock::ptx {

/// What an access did to memory.
enum class AccessRole : uint32_t {
  read,
  write,
  same_write,  // a write of the value that a concurrent write had already stored
  volatile_read,
  volatile_write,
  atomic_read,
  atomic_write,
  compare_and_swap,
};

constexpr bool is_strong(AccessRole role) { return role >= AccessRole::volatile_read; }
constexpr bool is_volatile(AccessRole role) {
  return role == AccessRole::volatile_read || role == AccessRole::volatile_write;
}
constexpr bool is_read(AccessRole role) {
  return role == AccessRole::read || role == AccessRole::volatile_read ||
         role == AccessRole::atomic_read;
}

/// Who made an access, when, and at which line. A record of all zeros means that there was none.
struct AccessRecord {
  uint32_t block;    // the block's number plus 1
  uint32_t time;     // the time on that block's clock
  uint32_t details;  // the source location, the role and the thread, from `pack`

  static constexpr uint32_t pack(uint32_t location, AccessRole role, uint32_t thread) {
    return (location * 8 + static_cast<uint32_t>(role)) * max_block_threads + thread;
  }

  uint32_t thread() const { return details % max_block_threads; }
  uint32_t warp() const { return thread() / warp_size; }
  AccessRole role() const { return static_cast<AccessRole>(details / max_block_threads % 8); }
  uint32_t location() const { return details / max_block_threads / 8; }
};

/// Returns 0 for accesses from one warp, 1 for those from one block, and 2 otherwise.
inline int distance(const AccessRecord& a, const AccessRecord& b) {
  return a.block != b.block ? 2 : a.warp() != b.warp() ? 1 : 0;
}

/// Allocates zeroed records, and frees them all at once.
class RecordArena {
 public:
  AccessRecord* allocate(size_t count);

 private:
  std::vector<platform::Pages> chunks_;
  size_t used_ = 0;
};

/// The records of one kilobyte of memory. A page of all zeros is one that nothing has touched.
struct alignas(64) ShadowPage {
  static constexpr uint32_t bytes = 1024;
  enum Plane { writes, reads, other_reads, updates, other_updates, plane_count };

  void lock();
  void unlock() { std::atomic_ref(locked).store(false, std::memory_order_release); }

  bool has_cells_of(uint32_t size) const {
    return is_used && !is_striped && size == 1U << cell_shift;
  }

  /// Returns whether the page has stripes of this size. An unused page takes them now.
  bool take_stripes_of(uint32_t size) {
    if (is_used) return is_striped && size == 1U << cell_shift;
    cell_shift = std::countr_zero(size);
    is_used = true;
    is_striped = true;
    return true;
  }

  // These take a range whose size is a power of two, and which is aligned to its size. Only the
  // offset within the page counts.
  bool has_undefined(uint64_t offset, uint32_t size) const {
    return undefined && any_bit(offset, size, 0);
  }
  bool is_all_undefined(uint64_t offset, uint32_t size) const {
    return undefined && !any_bit(offset, size, UINT64_MAX);
  }
  bool any_bit(uint64_t offset, uint32_t size, uint64_t flip) const;
  void define(uint64_t offset, uint32_t size) const;

  /// Splits the cells until they are no wider than an access, and ends striping.
  void refine(uint32_t access_bytes, RecordArena& arena);

  AccessRecord* plane(Plane which, RecordArena& arena) {
    if (!planes[which]) planes[which] = arena.allocate(bytes >> cell_shift);
    return planes[which];
  }

  std::array<AccessRecord*, plane_count> planes;  // each null until it is needed
  uint64_t* undefined;                            // a bit for each unwritten byte, or null
  uint8_t cell_shift;
  bool is_used;
  bool is_striped;
  bool locked;
};

/// The shadow pages of one allocation or shared variable.
class ShadowMemory {
 public:
  /// Holding the allocation keeps its address from being used again during the launch.
  ShadowMemory(size_t bytes, std::shared_ptr<const Allocation> allocation);

  ShadowPage& page_at(uint64_t offset) { return pages_[offset / ShadowPage::bytes]; }

 private:
  std::shared_ptr<const Allocation> allocation_;
  std::vector<ShadowPage> few_;
  platform::Pages many_;
  ShadowPage* pages_;
};

}  // namespace kerndock::ptx
