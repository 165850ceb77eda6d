#include "ptx/sanitize/watch.hpp"

#include <cstring>

#include "ptx/sanitize/visit.hpp"

namespace kerndock::ptx {
namespace {

constexpr uint32_t row_bits = (1U << row_lanes) - 1;

Role role_of(const Access& access, bool writes) {
  constexpr Role roles[][2] = {{Role::read, Role::write},
                               {Role::volatile_read, Role::volatile_write},
                               {Role::atomic_read, Role::atomic_write},
                               {Role::atomic_read, Role::compare_and_swap}};
  return roles[static_cast<size_t>(access.order)][writes ? 1 : 0];
}

bool is_watched(const Region& region) {
  return region.space == Space::global || region.space == Space::shared;
}

Visit visit_of(Watch& watch, const Transfer& transfer, Region& region, bool writes) {
  const Instruction& instruction = transfer.instruction;
  return {watch,
          instruction.access,
          transfer.bytes,
          region,
          role_of(instruction.access, writes),
          watch.block.locate(instruction)};
}

bool is_stripe(const Transfer& transfer, uint32_t lanes, uint32_t first) {
  if ((lanes >> first & row_bits) != row_bits || transfer.instruction.access.is_strong())
    return false;
  uint64_t expected = transfer.addresses[first];
  for (uint32_t lane = first; lane < first + row_lanes; ++lane, expected += transfer.bytes) {
    if (transfer.addresses[lane] != expected) return false;
  }
  return true;
}

}  // namespace

Watch::Watch(Block& watched)
    : block(watched),
      arena(block.grid.watch->new_arena()),
      reporter(block.grid),
      order(*block.grid.watch, block.grid.launch.block.count()),
      barriers(block, reporter),
      last_atomic(block.grid.launch.block.count()) {}

void Watch::start() {
  order.start(block.number);
  barriers.open();
  copies_.clear();
  if (block.grid.program.communicates) std::ranges::fill(last_atomic, 0);
}

void Watch::sync_block() {
  order.sync_block();
  barriers.open();
}

Shadow& Watch::attach_shadow(Region& region) const {
  region.shadow = region.allocation ? block.grid.watch->shadow_of(region.allocation)
                                    : std::make_shared<Shadow>(region.bytes, nullptr);
  return *region.shadow;
}

void Watch::read(const Transfer& transfer, const Run& run) {
  if (!is_watched(*run.region)) return;
  const bool is_strong = transfer.instruction.access.is_strong();
  const auto offset_of = [&](uint32_t lane) {
    return transfer.addresses[lane] - run.region->start;
  };
  Visit visit = visit_of(*this, transfer, *run.region, false);
  for (const uint32_t first : {0U, row_lanes}) {
    if (is_stripe(transfer, run.lanes, first) &&
        visit.take_stripe(transfer.thread(first), offset_of(first)))
      continue;
    for (const uint32_t lane : Bits(run.lanes & row_bits << first)) {
      if (is_strong) acquire(transfer, *run.region, lane);
      visit.read(transfer.thread(lane), offset_of(lane));
    }
  }
}

void Watch::read_rows(const Instruction& instruction, uint32_t warp, const Rows& rows) {
  const Access& access = instruction.access;
  Region& region = *block.regions.hint(access);
  if (!is_watched(region)) return;
  Visit visit(*this, access, access.element, region, Role::read, block.locate(instruction));
  uint32_t thread = warp * warp_size;
  for (const std::byte* start : rows.starts) {
    const uint64_t offset = start - region.host;
    if (rows.repeats) {  // two readers stand for all
      visit.read(thread, offset);
      visit.read(thread + row_lanes - 1, offset);
    } else if (!visit.take_stripe(thread, offset)) {
      for (uint32_t i = 0; i < row_lanes; ++i) visit.read(thread + i, offset + i * access.element);
    }
    thread += row_lanes;
  }
}

bool Watch::write(const Transfer& transfer, const Run& run, const WarpBytes& data) {
  if (!is_watched(*run.region)) return false;
  const Access& access = transfer.instruction.access;
  barriers.store(transfer.instruction, transfer.warp, run.lanes);
  if (access.is_strong() || access.is_async) {
    write_carefully(transfer, run, data);
    return true;
  }
  const auto offset_of = [&](uint32_t lane) {
    return transfer.addresses[lane] - run.region->start;
  };
  const auto store = [&](uint32_t lane, uint32_t count) {
    std::memcpy(run.region->host + offset_of(lane), &data[lane * transfer.bytes],
                count * transfer.bytes);
  };
  Visit visit = visit_of(*this, transfer, *run.region, true);
  for (const uint32_t first : {0U, row_lanes}) {
    if (is_stripe(transfer, run.lanes, first) &&
        visit.take_stripe(transfer.thread(first), offset_of(first))) {
      store(first, row_lanes);
      continue;
    }
    for (const uint32_t lane : Bits(run.lanes & row_bits << first)) {
      visit.write(transfer.thread(lane), offset_of(lane), &data[lane * transfer.bytes]);
      store(lane, 1);
    }
  }
  return true;
}

void Watch::write_carefully(const Transfer& transfer, const Run& run, const WarpBytes& data) {
  const Access& access = transfer.instruction.access;
  Visit visit = visit_of(*this, transfer, *run.region, true);
  for (const uint32_t lane : Bits(run.lanes)) {
    const uint32_t thread = transfer.thread(lane);
    const uint64_t offset = transfer.addresses[lane] - run.region->start;
    const std::byte* value = &data[lane * transfer.bytes];
    if (access.is_async) {
      visit.check_write(thread, offset);
      copies_.resize(block.grid.launch.block.count());
      copies_[thread].push_back({&access, run.region, offset, block.locate(transfer.instruction)});
    } else {
      visit.write(thread, offset, value);
      before_atomic(transfer, *run.region, lane);
      if (run.region->allocation) order.publish_reads(thread, transfer.addresses[lane]);
    }
    write_lane(block, transfer, *run.region, lane, value);
  }
}

void Watch::before_atomic(const Transfer& transfer, const Region& region, uint32_t lane) {
  if (!block.grid.program.has_fence) return;
  const Scope release = transfer.instruction.access.release;
  if (release != Scope::none) order.fence(Lanes::of_warp(transfer.warp, lane_bit[lane]), release);
  order.publish(transfer.thread(lane), transfer.addresses[lane], region.space == Space::global);
}

void Watch::after_atomic(const Transfer& transfer, Region& region, uint32_t lane) {
  const uint32_t thread = transfer.thread(lane);
  if (block.grid.program.has_fence) acquire(transfer, region, lane);
  barriers.store(transfer.instruction, transfer.warp, lane_bit[lane]);
  last_atomic[thread] = transfer.addresses[lane];
  visit_of(*this, transfer, region, true)
      .write(thread, transfer.addresses[lane] - region.start, nullptr);
}

void Watch::acquire(const Transfer& transfer, const Region& region, uint32_t lane) {
  order.acquire(transfer.thread(lane), transfer.addresses[lane], region.space == Space::global);
}

void Watch::commit_copies(const Lanes& lanes) {
  if (copies_.empty()) return;
  lanes.for_each([&](uint32_t thread) {
    for (PendingCopy& copy : copies_[thread]) ++copy.age;
  });
}

void Watch::finish_copies(const Lanes& lanes, std::optional<uint32_t> groups_left) {
  if (copies_.empty()) return;
  const auto is_due = [&](const PendingCopy& copy) {
    return !groups_left || copy.age > *groups_left;
  };
  lanes.for_each([&](uint32_t thread) {
    for (const PendingCopy& copy : copies_[thread]) {
      if (!is_due(copy)) break;
      Visit(*this, *copy.access, copy.access->bytes(), *copy.region, Role::write, copy.location)
          .write(thread, copy.offset, nullptr);
    }
    std::erase_if(copies_[thread], is_due);
  });
}

}  // namespace kerndock::ptx
