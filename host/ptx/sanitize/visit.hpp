#pragma once

#include <string>

#include "ptx/sanitize/watch.hpp"

namespace kerndock::ptx {

/// Checks one instruction's accesses to one region against its shadow, and records them there.
/// It holds the lock of the page that it is in.
class Visit {
 public:
  Visit(Watch& watch, const Access& access, uint32_t bytes, Region& region, Role role,
        uint32_t location)
      : watch_(watch),
        order_(watch.order),
        access_(access),
        region_(region),
        shadow_(region.shadow ? *region.shadow : watch.attach_shadow(region)),
        bytes_(bytes),
        is_global_(region.space == Space::global),
        role_(role),
        location_(location) {}

  ~Visit() { leave_page(); }
  Visit(const Visit&) = delete;
  Visit& operator=(const Visit&) = delete;

  void read(uint32_t thread, uint64_t offset) {
    if (!read_quickly(thread, offset)) read_carefully(thread, offset);
  }

  /// `data` is null for an atomic, and for a copy that is in place already.
  void write(uint32_t thread, uint64_t offset, const std::byte* data);

  /// Looks for reads that a write would race with, and records nothing.
  void check_write(uint32_t thread, uint64_t offset);

  /// A plain access by a row of threads to consecutive elements, as one. It changes nothing and
  /// gives false unless the page is striped to suit and there is plainly nothing to report.
  bool take_stripe(uint32_t first_thread, uint64_t offset);

 private:
  using Plane = ShadowPage::Plane;

  Stamp stamp(Role role, uint32_t thread) const {
    return {order_.block(), order_.now(), Stamp::pack(location_, role, thread)};
  }

  /// Shared memory keeps the stamps of earlier blocks, which mean nothing.
  bool is_live(const Stamp& stamp) const {
    return is_global_ ? stamp.block != 0 : stamp.block == order_.block();
  }

  ShadowPage& page_at(uint64_t offset) {
    ShadowPage& page = shadow_.page_at(offset);
    if (&page != page_) turn_to(page, offset);
    return page;
  }

  void leave_page() {
    if (page_ && is_global_) page_->unlock();
  }

  template <class IsSpent>
  void remember(Plane plane, uint32_t cell, const Stamp& own, const IsSpent& is_spent) {
    Stamp& first = page_->plane(plane, watch_.arena)[cell];
    if (!is_live(first) || is_spent(first)) {
      first = own;
      return;
    }
    Stamp& second = page_->plane(static_cast<Plane>(plane + 1), watch_.arena)[cell];
    if (!is_live(second) || is_spent(second) || distance(own, first) > distance(second, first))
      second = own;
  }

  void remember(Plane plane, uint32_t cell, uint32_t thread) {
    remember(plane, cell, stamp(role_, thread),
             [&](const Stamp& old) { return order_.plainly_precedes(old, thread); });
  }

  /// The usual read: of one cell, which was written before the last barrier or not in this launch.
  bool read_quickly(uint32_t thread, uint64_t offset) {
    const ShadowPage& page = page_at(offset);
    if (!page.has_cells_of(bytes_) || page.planes[Plane::updates]) return false;
    const uint32_t cell = offset % ShadowPage::bytes >> page.cell_shift;
    const Stamp* writes = page.planes[Plane::writes];
    const bool is_fine = writes && is_live(writes[cell])
                             ? order_.plainly_precedes(writes[cell], thread)
                             : is_global_ && !page.has_undefined(offset, bytes_);
    if (is_fine) remember(Plane::reads, cell, thread);
    return is_fine;
  }

  void read_carefully(uint32_t thread, uint64_t offset);
  void turn_to(ShadowPage& page, uint64_t offset);
  void enter(uint32_t thread, uint64_t offset);
  const Stamp* find(Plane plane, uint32_t cell) const;
  bool repeats_value(uint32_t cell, const std::byte* data) const;
  bool conflicts_with(const Stamp& earlier) const;
  void check(Plane plane, uint32_t cell);
  bool is_undefined(uint32_t start, uint32_t bytes) const;
  void check_defined();
  std::string describe(uint64_t offset) const;
  void report_race(const Stamp& earlier, uint32_t cell);

  Watch& watch_;
  const Order& order_;
  const Access& access_;
  const Region& region_;
  Shadow& shadow_;
  const uint32_t bytes_;
  const bool is_global_;
  const Role role_;
  const uint32_t location_;
  ShadowPage* page_ = nullptr;

  // The access that `enter` was last given.
  uint32_t thread_ = 0;
  uint64_t offset_ = 0;
  uint32_t first_cell_ = 0;
  uint32_t end_cell_ = 0;
};

}  // namespace kerndock::ptx
