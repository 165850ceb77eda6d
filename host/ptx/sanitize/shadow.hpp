#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <vector>

#include "platform/pages.hpp"
#include "ptx/memory.hpp"
#include "ptx/sanitize/stamp.hpp"

namespace kerndock::ptx {

/// Hands out zeroed stamps, and frees them all at once.
class StampArena {
 public:
  Stamp* allocate(size_t count);

 private:
  std::vector<platform::Pages> chunks_;
  size_t used_ = 0;
};

/// What is remembered of the accesses to a kilobyte: for each cell, the last plain write, two reads
/// and two volatile or atomic writes. Of many concurrent accesses the two furthest apart are kept,
/// since a later one that races with any nearly always races with one of those.
///
/// Cells are as wide as the narrowest access so far. While only whole rows of threads come, each to
/// consecutive elements, the page is striped: a cell is such a row, with its first thread's stamp.
/// All zeros is a page that nothing has touched.
struct alignas(64) ShadowPage {
  static constexpr uint32_t bytes = 1024;
  enum Plane { writes, reads, other_reads, updates, other_updates, plane_count };

  void lock();
  void unlock() { std::atomic_ref(locked).store(false, std::memory_order_release); }

  bool has_cells_of(uint32_t size) const {
    return is_used && !is_striped && size == 1U << cell_shift;
  }

  /// Whether the page has stripes of this size, or is unused and now takes them.
  bool take_stripes_of(uint32_t size) {
    if (is_used) return is_striped && size == 1U << cell_shift;
    cell_shift = std::countr_zero(size);
    return is_used = is_striped = true;
  }

  // For ranges of a power of two, aligned to it. Only the offset within the page counts.
  bool has_undefined(uint64_t offset, uint32_t size) const {
    return undefined && any_bit(offset, size, 0);
  }
  bool is_all_undefined(uint64_t offset, uint32_t size) const {
    return undefined && !any_bit(offset, size, UINT64_MAX);
  }
  bool any_bit(uint64_t offset, uint32_t size, uint64_t flip) const;
  void define(uint64_t offset, uint32_t size) const;

  /// Makes cells no wider than an access, and no longer stripes.
  void refine(uint32_t access_bytes, StampArena& arena);

  Stamp* plane(Plane which, StampArena& arena) {
    if (!planes[which]) planes[which] = arena.allocate(bytes >> cell_shift);
    return planes[which];
  }

  std::array<Stamp*, plane_count> planes;  // each null until it is needed
  uint64_t* undefined;                     // a bit for each byte, or null
  uint8_t cell_shift;
  bool is_used;
  bool is_striped;
  bool locked;
};

/// The pages of one allocation or shared variable.
class Shadow {
 public:
  /// Holding the allocation keeps its address from being used again during the launch.
  Shadow(size_t bytes, std::shared_ptr<const Allocation> allocation);

  ShadowPage& page_at(uint64_t offset) { return pages_[offset / ShadowPage::bytes]; }

 private:
  std::shared_ptr<const Allocation> allocation_;
  std::vector<ShadowPage> few_;
  platform::Pages many_;
  ShadowPage* pages_;
};

}  // namespace kerndock::ptx
