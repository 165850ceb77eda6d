#include "ptx/sanitize/access_checker.hpp"

#include <cstring>

#include "ptx/link/windows.hpp"

namespace kerndock::ptx {
namespace {

std::string_view verb(AccessRole role) {
  if (role >= AccessRole::atomic_read)
    return is_read(role) ? "atomically reads" : "atomically updates";
  return is_read(role) ? "reads" : "writes";
}

}  // namespace

void AccessChecker::enter_page(ShadowPage& page, uint64_t offset) {
  leave_page();
  page_ = &page;
  if (!is_global_) return;
  page.lock();
  if (page.is_used) return;
  const uint64_t start = region_.start + offset - offset % ShadowPage::bytes;
  page.undefined = sanitizer_.launch.state.definedness.words_at(start);
}

void AccessChecker::begin_access(uint32_t thread, uint64_t offset) {
  ShadowPage& page = page_at(offset);
  if (!page.has_cells_of(bytes_)) page.refine(bytes_, sanitizer_.arena);
  thread_ = thread;
  offset_ = offset;
  first_cell_ = offset % ShadowPage::bytes >> page.cell_shift;
  end_cell_ = first_cell_ + (bytes_ >> page.cell_shift);
}

void AccessChecker::read_carefully(uint32_t thread, uint64_t offset) {
  begin_access(thread, offset);
  check_defined();
  for (uint32_t cell = first_cell_; cell < end_cell_; ++cell) {
    for (const Plane plane : {Plane::writes, Plane::updates, Plane::other_updates})
      check(plane, cell);
    remember(Plane::reads, cell, thread);
  }
}

void AccessChecker::check_write(uint32_t thread, uint64_t offset) {
  begin_access(thread, offset);
  for (uint32_t cell = first_cell_; cell < end_cell_; ++cell) {
    for (const Plane plane : {Plane::reads, Plane::other_reads}) check(plane, cell);
  }
}

void AccessChecker::write(uint32_t thread, uint64_t offset, const std::byte* data) {
  begin_access(thread, offset);
  if (!data && is_strong(role_)) check_defined();
  for (uint32_t cell = first_cell_; cell < end_cell_; ++cell) {
    if (data && repeats_value(cell, data)) {
      page_->planes[Plane::writes][cell] = record(AccessRole::same_write, thread);
      continue;
    }
    for (int plane = 0; plane < Plane::plane_count; ++plane) check(static_cast<Plane>(plane), cell);
    if (is_strong(role_)) {
      remember(Plane::updates, cell, thread);
    } else {
      page_->plane(Plane::writes, sanitizer_.arena)[cell] = record(role_, thread);
    }
  }
  page_->define(offset, bytes_);
}

bool AccessChecker::take_stripe(uint32_t first_thread, uint64_t offset) {
  const uint32_t span = bytes_ * row_lanes;
  if ((offset & (span - 1)) != 0) return false;
  ShadowPage& page = page_at(offset);
  if (!page.take_stripes_of(span)) return false;
  const uint32_t cell = offset % ShadowPage::bytes >> page.cell_shift;
  const auto is_superseded = [&](const AccessRecord& old) {
    return order_.precedes_row(old, first_thread);
  };
  const auto is_clear = [&](Plane plane) {
    const AccessRecord* old = find(plane, cell);
    return !old || is_superseded(*old);
  };
  if (!is_clear(Plane::writes)) return false;
  if (role_ == AccessRole::read) {
    if (is_global_ ? page.has_undefined(offset, span) : !find(Plane::writes, cell)) return false;
    remember(Plane::reads, cell, record(role_, first_thread), is_superseded);
    return true;
  }
  if (!is_clear(Plane::reads) || !is_clear(Plane::other_reads)) return false;
  page.plane(Plane::writes, sanitizer_.arena)[cell] = record(role_, first_thread);
  page.define(offset, span);
  return true;
}

const AccessRecord* AccessChecker::find(Plane plane, uint32_t cell) const {
  const AccessRecord* records = page_->planes[plane];
  return records && is_live(records[cell]) ? &records[cell] : nullptr;
}

bool AccessChecker::repeats_value(uint32_t cell, const std::byte* data) const {
  const AccessRecord* last = find(Plane::writes, cell);
  if (!last || is_strong(role_) || order_.precedes(*last, thread_)) return false;
  const uint32_t skipped = (cell - first_cell_) << page_->cell_shift;
  return std::memcmp(region_.host + offset_ + skipped, data + skipped,
                     size_t{1} << page_->cell_shift) == 0;
}

/// Returns whether this access and an earlier one, of which at least one writes, need to be
/// ordered.
bool AccessChecker::conflicts_with(const AccessRecord& earlier) const {
  const AccessRole role = earlier.role();
  const AccessRecord own = record(role_, thread_);
  if (is_strong(role) && is_strong(role_)) {
    // In a program with no fence, lanes that talk through volatile shared memory rely on their warp
    // running in lockstep, which a GPU does not promise.
    return !is_global_ && is_volatile(role) && is_volatile(role_) && distance(earlier, own) == 0 &&
           !sanitizer_.block.grid.program.has_fence && (is_read(role) || is_read(role_));
  }
  // A compare-and-swap loop starts with a plain read, whose value it does not trust.
  if (role == AccessRole::compare_and_swap && role_ == AccessRole::read) return false;
  if (role_ == AccessRole::compare_and_swap && role == AccessRole::read) return false;
  // A thread whose atomic update shows that it was the last to arrive may reset the counter.
  if (role >= AccessRole::atomic_write && role_ == AccessRole::write) {
    return sanitizer_.last_atomic[thread_] != region_.start + offset_;
  }
  return role != AccessRole::same_write || role_ != AccessRole::read || earlier.block == own.block;
}

void AccessChecker::check(Plane plane, uint32_t cell) {
  const AccessRecord* earlier = find(plane, cell);
  if (!earlier || order_.plainly_precedes(*earlier, thread_)) return;
  if (conflicts_with(*earlier) && !order_.precedes(*earlier, thread_)) report_race(*earlier, cell);
}

bool AccessChecker::is_undefined(uint32_t start, uint32_t bytes) const {
  if (is_global_) return page_->is_all_undefined(offset_ + start, bytes);
  const uint32_t last = first_cell_ + ((start + bytes - 1) >> page_->cell_shift);
  for (uint32_t cell = first_cell_ + (start >> page_->cell_shift); cell <= last; ++cell) {
    if (find(Plane::writes, cell) || find(Plane::updates, cell)) return false;
  }
  return true;
}

/// Reports a read of an element that nothing has written. A partly written element passes, since it
/// may be a struct with padding.
void AccessChecker::check_defined() {
  if (is_global_ ? !page_->undefined : access_.is_in_cub) return;
  if (region_.start == shared_window + reserved_address) return;
  const uint32_t element = std::min<uint32_t>(access_.element, bytes_);
  uint32_t unused = is_read(role_) ? access_.unused : 0;
  for (uint32_t start = 0; start < bytes_; start += element, unused >>= 1) {
    if ((unused & 1) != 0 || !is_undefined(start, element)) continue;
    if (!sanitizer_.reporter.wants(FindingKind::uninitialized, location_)) return;
    sanitizer_.reporter.report(FindingKind::uninitialized, location_,
                               describe(offset_ + start) + ", which nothing has written");
  }
}

std::string AccessChecker::describe(uint64_t offset) const {
  return fmt::format("{} {} {}", sanitizer_.block.describe_thread(thread_), verb(role_),
                     sanitizer_.block.regions.describe(region_.start + offset, access_.element));
}

void AccessChecker::report_race(const AccessRecord& earlier, uint32_t cell) {
  if (!sanitizer_.reporter.wants(FindingKind::race, location_)) return;
  constexpr std::string_view reasons[] = {"they share a warp, and no __syncwarp lies between",
                                          "no __syncthreads lies between",
                                          "they are in different blocks, and nothing orders them"};
  const Block& block = sanitizer_.block;
  sanitizer_.reporter.report(
      FindingKind::race, location_,
      fmt::format("{}, which {} {} at {}; {}",
                  describe(offset_ + ((cell - first_cell_) << page_->cell_shift)),
                  block.describe_thread(earlier.thread(), earlier.block - 1), verb(earlier.role()),
                  block.describe_location(earlier.location()),
                  reasons[distance(earlier, record(role_, thread_))]));
}

}  // namespace kerndock::ptx
