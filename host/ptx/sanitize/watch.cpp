#include "ptx/sanitize/watch.hpp"

#include <cstring>

namespace kerndock::ptx {
namespace {

Role role_of(const Access& access, bool writes) {
  constexpr Role roles[][2] = {{Role::read, Role::write},
                               {Role::volatile_read, Role::volatile_write},
                               {Role::atomic_read, Role::atomic_write},
                               {Role::atomic_read, Role::compare_and_swap}};
  return roles[static_cast<size_t>(access.order)][writes ? 1 : 0];
}

std::string_view verb(Role role) {
  if (role >= Role::atomic_read) return is_read(role) ? "atomically reads" : "atomically updates";
  return is_read(role) ? "reads" : "writes";
}

bool is_watched(const Region& region) {
  return region.space == Space::global || region.space == Space::shared;
}

int distance(const Stamp& a, const Stamp& b) {
  return a.block != b.block ? 2 : a.warp() != b.warp() ? 1 : 0;
}

}  // namespace

/// One instruction's accesses to one region. It holds the lock of the page that it is in.
class Watch::Visit {
 public:
  Visit(Watch& watch, const Transfer& transfer, Region& region, Role role, uint32_t location)
      : watch_(watch),
        order_(watch.order),
        transfer_(transfer),
        region_(region),
        is_global_(region.space == Space::global),
        role_(role),
        location_(location) {
    if (region.shadow) return;
    region.shadow = is_global_ ? watch.block_.grid.watch->shadow_of(region.allocation)
                               : std::make_shared<Shadow>(region.bytes, nullptr);
  }

  ~Visit() { leave_page(); }
  Visit(const Visit&) = delete;
  Visit& operator=(const Visit&) = delete;

  void read(uint32_t lane) {
    enter(lane);
    check_defined();
    for (uint32_t cell = first_cell_; cell < end_cell_; ++cell) {
      for (const auto plane : {ShadowPage::writes, ShadowPage::updates, ShadowPage::other_updates})
        check(plane, cell);
      remember(ShadowPage::reads, ShadowPage::other_reads, cell);
    }
  }

  void check_write(uint32_t lane) {
    enter(lane);
    for (uint32_t cell = first_cell_; cell < end_cell_; ++cell) {
      for (const auto plane : {ShadowPage::reads, ShadowPage::other_reads}) check(plane, cell);
    }
  }

  /// `data` is null for an atomic, and for a copy that is in place already.
  void write(uint32_t lane, const std::byte* data) {
    enter(lane);
    if (!data && is_strong(role_)) check_defined();
    for (uint32_t cell = first_cell_; cell < end_cell_; ++cell) {
      if (data && repeats_value(cell, data)) {
        page_->planes[ShadowPage::writes][cell] = stamp(Role::same_write);
        continue;
      }
      for (int plane = 0; plane < ShadowPage::plane_count; ++plane)
        check(static_cast<ShadowPage::Plane>(plane), cell);
      if (is_strong(role_)) {
        remember(ShadowPage::updates, ShadowPage::other_updates, cell);
      } else {
        page_->plane(ShadowPage::writes, watch_.arena_)[cell] = stamp(role_);
      }
    }
    if (page_->undefined) undefined_word() &= ~byte_bits(transfer_.bytes);
  }

 private:
  void enter(uint32_t lane) {
    thread_ = transfer_.thread(lane);
    offset_ = transfer_.addresses[lane] - region_.start;
    ShadowPage* page = &region_.shadow->page_at(offset_);
    if (page != page_) {
      leave_page();
      page_ = page;
      if (is_global_) page->lock();
      if (is_global_ && !page->is_used) {
        page->undefined =
            watch_.block_.grid.watch->state.definedness.words_at(region_.start + page_start());
      }
      page->refine(transfer_.bytes, watch_.arena_);
    }
    first_cell_ = offset_ % ShadowPage::bytes >> page->cell_shift;
    end_cell_ = first_cell_ + (transfer_.bytes >> page->cell_shift);
  }

  void leave_page() {
    if (page_ && is_global_) page_->unlock();
  }

  uint64_t page_start() const { return offset_ - offset_ % ShadowPage::bytes; }
  uint64_t& undefined_word() const { return page_->undefined[offset_ % ShadowPage::bytes / 64]; }
  uint64_t byte_bits(uint32_t count) const { return ((uint64_t{1} << count) - 1) << offset_ % 64; }
  Stamp stamp(Role role) const {
    return {order_.block(), order_.now(), Stamp::pack(location_, role, thread_)};
  }

  /// Shared memory keeps the stamps of earlier blocks, which mean nothing.
  bool is_live(const Stamp& stamp) const {
    return is_global_ ? stamp.block != 0 : stamp.block == order_.block();
  }

  const Stamp* find(ShadowPage::Plane plane, uint32_t cell) const {
    const Stamp* stamps = page_->planes[plane];
    return stamps && is_live(stamps[cell]) ? &stamps[cell] : nullptr;
  }

  bool repeats_value(uint32_t cell, const std::byte* data) const {
    const Stamp* last = find(ShadowPage::writes, cell);
    if (!last || is_strong(role_) || order_.precedes(*last, thread_)) return false;
    const uint32_t skipped = (cell - first_cell_) << page_->cell_shift;
    return std::memcmp(region_.host + offset_ + skipped, data + skipped,
                       size_t{1} << page_->cell_shift) == 0;
  }

  /// Whether two accesses, of which one writes, need to be ordered.
  bool conflicts_with(const Stamp& earlier) const {
    const Role role = earlier.role();
    const Stamp own = stamp(role_);
    if (is_strong(role) && is_strong(role_)) {
      // Without any fence, volatile shared memory serves only to lean on a warp's lockstep.
      return !is_global_ && is_volatile(role) && is_volatile(role_) &&
             distance(earlier, own) == 0 && !watch_.block_.grid.program.has_fence &&
             (is_read(role) || is_read(role_));
    }
    // A compare-and-swap loop starts with a plain read, whose value it does not trust.
    if (role == Role::compare_and_swap && role_ == Role::read) return false;
    if (role_ == Role::compare_and_swap && role == Role::read) return false;
    // The thread that finds it is the last to count resets the counter.
    if (role >= Role::atomic_write && role_ == Role::write) {
      return watch_.last_atomic_[thread_] != region_.start + offset_;
    }
    return role != Role::same_write || role_ != Role::read || earlier.block == own.block;
  }

  void check(ShadowPage::Plane plane, uint32_t cell) {
    const Stamp* earlier = find(plane, cell);
    if (!earlier || order_.plainly_precedes(*earlier, thread_)) return;
    if (conflicts_with(*earlier) && !order_.precedes(*earlier, thread_))
      report_race(*earlier, cell);
  }

  void remember(ShadowPage::Plane first_plane, ShadowPage::Plane second_plane, uint32_t cell) {
    const auto is_spent = [&](const Stamp& old) {
      return !is_live(old) || order_.plainly_precedes(old, thread_);
    };
    const Stamp own = stamp(role_);
    Stamp& first = page_->plane(first_plane, watch_.arena_)[cell];
    if (is_spent(first)) {
      first = own;
      return;
    }
    Stamp& second = page_->plane(second_plane, watch_.arena_)[cell];
    if (is_spent(second) || distance(own, first) > distance(second, first)) second = own;
  }

  bool is_undefined(uint32_t start, uint32_t bytes) const {
    if (is_global_) return (~undefined_word() & byte_bits(bytes) << start) == 0;
    const uint32_t last = first_cell_ + ((start + bytes - 1) >> page_->cell_shift);
    for (uint32_t cell = first_cell_ + (start >> page_->cell_shift); cell <= last; ++cell) {
      if (find(ShadowPage::writes, cell) || find(ShadowPage::updates, cell)) return false;
    }
    return true;
  }

  /// An element that is partly written passes: it may be a struct with padding.
  void check_defined() {
    if (is_global_ && !page_->undefined) return;
    const Access& access = transfer_.instruction.access;
    const uint32_t element = std::min<uint32_t>(access.element, transfer_.bytes);
    for (uint32_t start = 0, unused = access.unused; start < transfer_.bytes;
         start += element, unused >>= 1) {
      const bool matters = (unused & 1) == 0 || !is_read(role_);
      if (matters && is_undefined(start, element)) report_undefined(start);
    }
  }

  std::string describe(uint64_t offset) const {
    const Block& block = watch_.block_;
    return fmt::format(
        "{} {} {}", block.describe_thread(thread_), verb(role_),
        block.regions.describe(region_.start + offset, transfer_.instruction.access.element));
  }

  void report_undefined(uint32_t start) {
    if (!watch_.reporter.wants(FindingKind::uninitialized, location_)) return;
    watch_.reporter.report(FindingKind::uninitialized, location_,
                           describe(offset_ + start) + ", which nothing has written");
  }

  void report_race(const Stamp& earlier, uint32_t cell) {
    if (!watch_.reporter.wants(FindingKind::race, location_)) return;
    const Block& block = watch_.block_;
    constexpr std::string_view remedies[] = {
        "they share a warp, and no __syncwarp lies between", "no __syncthreads lies between",
        "they are in different blocks, and nothing orders them"};
    watch_.reporter.report(
        FindingKind::race, location_,
        fmt::format("{}, which {} {} at {}; {}",
                    describe(page_start() + (cell << page_->cell_shift)),
                    block.describe_thread(earlier.thread(), earlier.block - 1),
                    verb(earlier.role()), block.describe_location(earlier.location()),
                    remedies[distance(earlier, stamp(role_))]));
  }

  Watch& watch_;
  const Order& order_;
  const Transfer& transfer_;
  Region& region_;
  const bool is_global_;
  const Role role_;
  const uint32_t location_;
  ShadowPage* page_ = nullptr;
  uint32_t thread_ = 0;
  uint64_t offset_ = 0;
  uint32_t first_cell_ = 0;
  uint32_t end_cell_ = 0;
};

Watch::Watch(Block& block)
    : reporter(block.grid),
      order(*block.grid.watch, block.grid.launch.block.count()),
      barriers(block, reporter),
      block_(block),
      arena_(block.grid.watch->new_arena()),
      last_atomic_(block.grid.launch.block.count()) {}

void Watch::start() {
  order.start(block_.number);
  copies_.clear();
  barriers.open();
  if (block_.grid.program.communicates) std::ranges::fill(last_atomic_, 0);
}

void Watch::sync_block() {
  order.sync_block();
  barriers.open();
}

void Watch::read(const Transfer& transfer, const Run& run) {
  if (!is_watched(*run.region)) return;
  const Access& access = transfer.instruction.access;
  Visit visit(*this, transfer, *run.region, role_of(access, false),
              block_.locate(transfer.instruction));
  for (const uint32_t lane : Bits(run.lanes)) {
    if (access.is_strong()) acquire(transfer, *run.region, lane);
    visit.read(lane);
  }
}

bool Watch::write(const Transfer& transfer, const Run& run, const WarpBytes& data) {
  if (!is_watched(*run.region)) return false;
  const Access& access = transfer.instruction.access;
  barriers.store(transfer.instruction, transfer.warp, run.lanes);
  if (access.release != Scope::none)
    order.fence(Lanes::of_warp(transfer.warp, run.lanes), access.release);
  Visit visit(*this, transfer, *run.region, role_of(access, true),
              block_.locate(transfer.instruction));
  for (const uint32_t lane : Bits(run.lanes)) {
    const std::byte* value = &data[lane * transfer.bytes];
    if (access.is_async) {
      visit.check_write(lane);
      copies_.resize(last_atomic_.size());
      copies_[transfer.thread(lane)].push_back({&transfer.instruction, run.region,
                                                transfer.addresses[lane],
                                                block_.locate(transfer.instruction)});
    } else {
      visit.write(lane, value);
    }
    if (access.is_strong()) {
      order.publish(transfer.thread(lane), transfer.addresses[lane],
                    run.region->space == Space::global);
    }
    write_lane(block_, transfer, *run.region, lane, value);
  }
  return true;
}

void Watch::before_atomic(const Transfer& transfer, const Region& region, uint32_t lane) {
  if (!block_.grid.program.has_fence) return;
  const Scope release = transfer.instruction.access.release;
  if (release != Scope::none) order.fence(Lanes::of_warp(transfer.warp, lane_bit[lane]), release);
  order.publish(transfer.thread(lane), transfer.addresses[lane], region.space == Space::global);
}

void Watch::after_atomic(const Transfer& transfer, Region& region, uint32_t lane) {
  acquire(transfer, region, lane);
  barriers.store(transfer.instruction, transfer.warp, lane_bit[lane]);
  last_atomic_[transfer.thread(lane)] = transfer.addresses[lane];
  Visit(*this, transfer, region, role_of(transfer.instruction.access, true),
        block_.locate(transfer.instruction))
      .write(lane, nullptr);
}

void Watch::commit_copies(const Lanes& lanes) {
  if (copies_.empty()) return;
  lanes.for_each([&](uint32_t thread) {
    for (PendingCopy& copy : copies_[thread]) ++copy.age;
  });
}

void Watch::finish_copies(const Lanes& lanes, std::optional<uint32_t> groups_left) {
  if (copies_.empty()) return;
  lanes.for_each([&](uint32_t thread) {
    const uint32_t lane = thread % warp_size;
    const auto is_due = [&](const PendingCopy& copy) {
      return !groups_left || copy.age > *groups_left;
    };
    for (const PendingCopy& copy : copies_[thread]) {
      if (!is_due(copy)) break;
      Transfer transfer{*copy.instruction,
                        thread / warp_size,
                        lane_bit[lane],
                        copy.instruction->access.bytes(),
                        {}};
      transfer.addresses[lane] = copy.address;
      Visit(*this, transfer, *copy.region, Role::write, copy.location).write(lane, nullptr);
    }
    std::erase_if(copies_[thread], is_due);
  });
}

void Watch::acquire(const Transfer& transfer, const Region& region, uint32_t lane) {
  if (!block_.grid.program.has_fence) return;
  order.acquire(transfer.thread(lane), transfer.addresses[lane], region.space == Space::global);
}

}  // namespace kerndock::ptx
