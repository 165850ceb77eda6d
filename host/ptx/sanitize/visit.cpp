#include "ptx/sanitize/visit.hpp"

#include <cstring>

#include "ptx/link/windows.hpp"

namespace kerndock::ptx {
namespace {

std::string_view verb(Role role) {
  if (role >= Role::atomic_read) return is_read(role) ? "atomically reads" : "atomically updates";
  return is_read(role) ? "reads" : "writes";
}

}  // namespace

void Visit::turn_to(ShadowPage& page, uint64_t offset) {
  leave_page();
  page_ = &page;
  if (!is_global_) return;
  page.lock();
  if (page.is_used) return;
  const uint64_t start = region_.start + offset - offset % ShadowPage::bytes;
  page.undefined = watch_.block.grid.watch->state.definedness.words_at(start);
}

void Visit::enter(uint32_t thread, uint64_t offset) {
  ShadowPage& page = page_at(offset);
  if (!page.has_cells_of(bytes_)) page.refine(bytes_, watch_.arena);
  thread_ = thread;
  offset_ = offset;
  first_cell_ = offset % ShadowPage::bytes >> page.cell_shift;
  end_cell_ = first_cell_ + (bytes_ >> page.cell_shift);
}

void Visit::read_carefully(uint32_t thread, uint64_t offset) {
  enter(thread, offset);
  check_defined();
  for (uint32_t cell = first_cell_; cell < end_cell_; ++cell) {
    for (const Plane plane : {Plane::writes, Plane::updates, Plane::other_updates})
      check(plane, cell);
    remember(Plane::reads, cell, thread);
  }
}

void Visit::check_write(uint32_t thread, uint64_t offset) {
  enter(thread, offset);
  for (uint32_t cell = first_cell_; cell < end_cell_; ++cell) {
    for (const Plane plane : {Plane::reads, Plane::other_reads}) check(plane, cell);
  }
}

void Visit::write(uint32_t thread, uint64_t offset, const std::byte* data) {
  enter(thread, offset);
  if (!data && is_strong(role_)) check_defined();
  for (uint32_t cell = first_cell_; cell < end_cell_; ++cell) {
    if (data && repeats_value(cell, data)) {
      page_->planes[Plane::writes][cell] = stamp(Role::same_write, thread);
      continue;
    }
    for (int plane = 0; plane < Plane::plane_count; ++plane) check(static_cast<Plane>(plane), cell);
    if (is_strong(role_)) {
      remember(Plane::updates, cell, thread);
    } else {
      page_->plane(Plane::writes, watch_.arena)[cell] = stamp(role_, thread);
    }
  }
  page_->define(offset, bytes_);
}

bool Visit::take_stripe(uint32_t first_thread, uint64_t offset) {
  const uint32_t span = bytes_ * row_lanes;
  if ((offset & (span - 1)) != 0) return false;
  ShadowPage& page = page_at(offset);
  if (!page.take_stripes_of(span)) return false;
  const uint32_t cell = offset % ShadowPage::bytes >> page.cell_shift;
  const auto is_spent = [&](const Stamp& old) { return order_.precedes_row(old, first_thread); };
  const auto is_clear = [&](Plane plane) {
    const Stamp* old = find(plane, cell);
    return !old || is_spent(*old);
  };
  if (!is_clear(Plane::writes)) return false;
  if (role_ == Role::read) {
    if (is_global_ ? page.has_undefined(offset, span) : !find(Plane::writes, cell)) return false;
    remember(Plane::reads, cell, stamp(role_, first_thread), is_spent);
    return true;
  }
  if (!is_clear(Plane::reads) || !is_clear(Plane::other_reads)) return false;
  page.plane(Plane::writes, watch_.arena)[cell] = stamp(role_, first_thread);
  page.define(offset, span);
  return true;
}

const Stamp* Visit::find(Plane plane, uint32_t cell) const {
  const Stamp* stamps = page_->planes[plane];
  return stamps && is_live(stamps[cell]) ? &stamps[cell] : nullptr;
}

bool Visit::repeats_value(uint32_t cell, const std::byte* data) const {
  const Stamp* last = find(Plane::writes, cell);
  if (!last || is_strong(role_) || order_.precedes(*last, thread_)) return false;
  const uint32_t skipped = (cell - first_cell_) << page_->cell_shift;
  return std::memcmp(region_.host + offset_ + skipped, data + skipped,
                     size_t{1} << page_->cell_shift) == 0;
}

/// Whether two accesses, of which one writes, need to be ordered.
bool Visit::conflicts_with(const Stamp& earlier) const {
  const Role role = earlier.role();
  const Stamp own = stamp(role_, thread_);
  if (is_strong(role) && is_strong(role_)) {
    // Without any fence, volatile shared memory serves only to lean on a warp's lockstep.
    return !is_global_ && is_volatile(role) && is_volatile(role_) && distance(earlier, own) == 0 &&
           !watch_.block.grid.program.has_fence && (is_read(role) || is_read(role_));
  }
  // A compare-and-swap loop starts with a plain read, whose value it does not trust.
  if (role == Role::compare_and_swap && role_ == Role::read) return false;
  if (role_ == Role::compare_and_swap && role == Role::read) return false;
  // The thread that finds it is the last to count resets the counter.
  if (role >= Role::atomic_write && role_ == Role::write) {
    return watch_.last_atomic[thread_] != region_.start + offset_;
  }
  return role != Role::same_write || role_ != Role::read || earlier.block == own.block;
}

void Visit::check(Plane plane, uint32_t cell) {
  const Stamp* earlier = find(plane, cell);
  if (!earlier || order_.plainly_precedes(*earlier, thread_)) return;
  if (conflicts_with(*earlier) && !order_.precedes(*earlier, thread_)) report_race(*earlier, cell);
}

bool Visit::is_undefined(uint32_t start, uint32_t bytes) const {
  if (is_global_) return page_->is_all_undefined(offset_ + start, bytes);
  const uint32_t last = first_cell_ + ((start + bytes - 1) >> page_->cell_shift);
  for (uint32_t cell = first_cell_ + (start >> page_->cell_shift); cell <= last; ++cell) {
    if (find(Plane::writes, cell) || find(Plane::updates, cell)) return false;
  }
  return true;
}

/// An element that is partly written passes: it may be a struct with padding.
void Visit::check_defined() {
  if (is_global_ ? !page_->undefined : access_.is_in_cub) return;
  if (region_.start == shared_window + reserved_address) return;
  const uint32_t element = std::min<uint32_t>(access_.element, bytes_);
  uint32_t unused = is_read(role_) ? access_.unused : 0;
  for (uint32_t start = 0; start < bytes_; start += element, unused >>= 1) {
    if ((unused & 1) != 0 || !is_undefined(start, element)) continue;
    if (!watch_.reporter.wants(FindingKind::uninitialized, location_)) return;
    watch_.reporter.report(FindingKind::uninitialized, location_,
                           describe(offset_ + start) + ", which nothing has written");
  }
}

std::string Visit::describe(uint64_t offset) const {
  return fmt::format("{} {} {}", watch_.block.describe_thread(thread_), verb(role_),
                     watch_.block.regions.describe(region_.start + offset, access_.element));
}

void Visit::report_race(const Stamp& earlier, uint32_t cell) {
  if (!watch_.reporter.wants(FindingKind::race, location_)) return;
  constexpr std::string_view reasons[] = {"they share a warp, and no __syncwarp lies between",
                                          "no __syncthreads lies between",
                                          "they are in different blocks, and nothing orders them"};
  const Block& block = watch_.block;
  watch_.reporter.report(
      FindingKind::race, location_,
      fmt::format("{}, which {} {} at {}; {}",
                  describe(offset_ + ((cell - first_cell_) << page_->cell_shift)),
                  block.describe_thread(earlier.thread(), earlier.block - 1), verb(earlier.role()),
                  block.describe_location(earlier.location()),
                  reasons[distance(earlier, stamp(role_, thread_))]));
}

}  // namespace kerndock::ptx
