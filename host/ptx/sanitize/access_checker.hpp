#pragma once

#include <string>

#include "ptx/sanitize/block_sanitizer.hpp"

namespace kerndock::ptx {

/// Compares one instruction's accesses to one region with the records in its shadow memory, reports
/// races and reads of unwritten memory, and records the new accesses. In global memory it holds the
/// lock of the shadow page that it is working in.
class AccessChecker {
 public:
  AccessChecker(BlockSanitizer& sanitizer, const Access& access, uint32_t bytes, Region& region,
                AccessRole role, uint32_t location)
      : sanitizer_(sanitizer),
        order_(sanitizer.order),
        access_(access),
        region_(region),
        shadow_(sanitizer.shadow_of(region)),
        bytes_(bytes),
        is_global_(region.space == Space::global),
        role_(role),
        location_(location) {}

  ~AccessChecker() { leave_page(); }
  AccessChecker(const AccessChecker&) = delete;
  AccessChecker& operator=(const AccessChecker&) = delete;

  void read(uint32_t thread, uint64_t offset) {
    if (!read_quickly(thread, offset)) read_carefully(thread, offset);
  }

  /// `data` holds the bytes to be stored. It is null for an atomic, and for a copy that is already
  /// in place.
  void write(uint32_t thread, uint64_t offset, const std::byte* data);

  /// Looks for reads that a write would race with, and records nothing.
  void check_write(uint32_t thread, uint64_t offset);

  /// Checks and records, in one step, a plain access by a row of threads to consecutive elements.
  /// It records nothing and returns false unless the page has stripes of that size and there is
  /// clearly nothing to report.
  bool take_stripe(uint32_t first_thread, uint64_t offset);

 private:
  using Plane = ShadowPage::Plane;

  AccessRecord record(AccessRole role, uint32_t thread) const {
    return {order_.block(), order_.now(), AccessRecord::pack(location_, role, thread)};
  }

  /// Returns whether a record counts. Shared memory still holds the records of earlier blocks,
  /// which do not.
  bool is_live(const AccessRecord& record) const {
    return is_global_ ? record.block != 0 : record.block == order_.block();
  }

  ShadowPage& page_at(uint64_t offset) {
    ShadowPage& page = shadow_.page_at(offset);
    if (&page != page_) enter_page(page, offset);
    return page;
  }

  void leave_page() {
    if (page_ && is_global_) page_->unlock();
  }

  /// Keeps `own` in one of a pair of planes. It replaces a record that it supersedes, or else the
  /// second record if that leaves the two further apart.
  template <class IsSuperseded>
  void remember(Plane plane, uint32_t cell, const AccessRecord& own,
                const IsSuperseded& is_superseded) {
    AccessRecord& first = page_->plane(plane, sanitizer_.arena)[cell];
    if (!is_live(first) || is_superseded(first)) {
      first = own;
      return;
    }
    AccessRecord& second = page_->plane(static_cast<Plane>(plane + 1), sanitizer_.arena)[cell];
    if (!is_live(second) || is_superseded(second) || distance(own, first) > distance(second, first))
      second = own;
  }

  void remember(Plane plane, uint32_t cell, uint32_t thread) {
    remember(plane, cell, record(role_, thread),
             [&](const AccessRecord& old) { return order_.plainly_precedes(old, thread); });
  }

  /// Handles the usual read, which is of one cell that was written before the last barrier or
  /// before this launch. Returns false for any other.
  bool read_quickly(uint32_t thread, uint64_t offset) {
    const ShadowPage& page = page_at(offset);
    if (!page.has_cells_of(bytes_) || page.planes[Plane::updates]) return false;
    const uint32_t cell = offset % ShadowPage::bytes >> page.cell_shift;
    const AccessRecord* writes = page.planes[Plane::writes];
    const bool is_fine = writes && is_live(writes[cell])
                             ? order_.plainly_precedes(writes[cell], thread)
                             : is_global_ && !page.has_undefined(offset, bytes_);
    if (is_fine) remember(Plane::reads, cell, thread);
    return is_fine;
  }

  void read_carefully(uint32_t thread, uint64_t offset);
  void enter_page(ShadowPage& page, uint64_t offset);
  void begin_access(uint32_t thread, uint64_t offset);
  const AccessRecord* find(Plane plane, uint32_t cell) const;
  bool repeats_value(uint32_t cell, const std::byte* data) const;
  bool conflicts_with(const AccessRecord& earlier) const;
  void check(Plane plane, uint32_t cell);
  bool is_undefined(uint32_t start, uint32_t bytes) const;
  void check_defined();
  std::string describe(uint64_t offset) const;
  void report_race(const AccessRecord& earlier, uint32_t cell);

  BlockSanitizer& sanitizer_;
  const HappensBefore& order_;
  const Access& access_;
  const Region& region_;
  ShadowMemory& shadow_;
  const uint32_t bytes_;
  const bool is_global_;
  const AccessRole role_;
  const uint32_t location_;
  ShadowPage* page_ = nullptr;

  // The access that `begin_access` was last given.
  uint32_t thread_ = 0;
  uint64_t offset_ = 0;
  uint32_t first_cell_ = 0;
  uint32_t end_cell_ = 0;
};

}  // namespace kerndock::ptx
