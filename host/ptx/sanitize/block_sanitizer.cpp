#include "ptx/sanitize/block_sanitizer.hpp"

#include <cstring>

#include "ptx/sanitize/access_checker.hpp"

namespace kerndock::ptx {
namespace {

constexpr uint32_t row_bits = (1U << row_lanes) - 1;

AccessRole role_of(const Access& access, bool writes) {
  constexpr AccessRole roles[][2] = {{AccessRole::read, AccessRole::write},
                                     {AccessRole::volatile_read, AccessRole::volatile_write},
                                     {AccessRole::atomic_read, AccessRole::atomic_write},
                                     {AccessRole::atomic_read, AccessRole::compare_and_swap}};
  return roles[static_cast<size_t>(access.order)][writes ? 1 : 0];
}

bool is_checked(const Region& region) {
  return region.space == Space::global || region.space == Space::shared;
}

AccessChecker checker_for(BlockSanitizer& sanitizer, const MemoryRequest& request, Region& region,
                          bool writes) {
  const Instruction& instruction = request.instruction;
  return {sanitizer,
          instruction.access,
          request.bytes,
          region,
          role_of(instruction.access, writes),
          sanitizer.block.locate(instruction)};
}

/// Returns whether the row of lanes from `first` makes a plain access to consecutive elements.
bool is_stripe(const MemoryRequest& request, uint32_t lanes, uint32_t first) {
  if ((lanes >> first & row_bits) != row_bits || request.instruction.access.is_strong())
    return false;
  uint64_t expected = request.addresses[first];
  for (uint32_t lane = first; lane < first + row_lanes; ++lane, expected += request.bytes) {
    if (request.addresses[lane] != expected) return false;
  }
  return true;
}

}  // namespace

BlockSanitizer::BlockSanitizer(LaunchSanitizer& launch_sanitizer, Block& observed)
    : launch(launch_sanitizer),
      block(observed),
      arena(launch.new_arena()),
      reporter(launch.state, block.grid.program),
      order(launch, block.grid.launch.block.count()),
      last_atomic(block.grid.launch.block.count()),
      barriers_(block, reporter) {}

void BlockSanitizer::on_start() {
  order.start(block.number);
  barriers_.open();
  copies_.clear();
  if (block.grid.program.communicates) std::ranges::fill(last_atomic, 0);
}

void BlockSanitizer::on_block_sync() {
  order.sync_block();
  barriers_.open();
}

void BlockSanitizer::attach_shadow(Region& region) const {
  region.observer_data = region.allocation ? launch.shadow_of(region.allocation)
                                           : std::make_shared<ShadowMemory>(region.bytes, nullptr);
}

void BlockSanitizer::on_read(const MemoryRequest& request, const Segment& segment) {
  if (!is_checked(*segment.region)) return;
  const bool is_strong = request.instruction.access.is_strong();
  const auto offset_of = [&](uint32_t lane) {
    return request.addresses[lane] - segment.region->start;
  };
  AccessChecker checker = checker_for(*this, request, *segment.region, false);
  for (const uint32_t first : {0U, row_lanes}) {
    if (is_stripe(request, segment.lanes, first) &&
        checker.take_stripe(request.thread(first), offset_of(first)))
      continue;
    for (const uint32_t lane : Bits(segment.lanes & row_bits << first)) {
      if (is_strong) acquire(request, *segment.region, lane);
      checker.read(request.thread(lane), offset_of(lane));
    }
  }
}

void BlockSanitizer::on_read_rows(const Instruction& instruction, uint32_t warp, const Rows& rows) {
  const Access& access = instruction.access;
  Region& region = *block.regions.hint(access);
  if (!is_checked(region)) return;
  AccessChecker checker(*this, access, access.element, region, AccessRole::read,
                        block.locate(instruction));
  uint32_t thread = warp * warp_size;
  for (const std::byte* start : rows.starts) {
    const uint64_t offset = start - region.host;
    if (rows.repeats) {  // two readers stand for all
      checker.read(thread, offset);
      checker.read(thread + row_lanes - 1, offset);
    } else if (!checker.take_stripe(thread, offset)) {
      for (uint32_t i = 0; i < row_lanes; ++i)
        checker.read(thread + i, offset + i * access.element);
    }
    thread += row_lanes;
  }
}

bool BlockSanitizer::on_write(const MemoryRequest& request, const Segment& segment,
                              const WarpBytes& data) {
  if (!is_checked(*segment.region)) return false;
  const Access& access = request.instruction.access;
  barriers_.store(request.instruction, request.warp, segment.lanes);
  if (access.is_strong() || access.is_async) {
    write_carefully(request, segment, data);
    return true;
  }
  const auto offset_of = [&](uint32_t lane) {
    return request.addresses[lane] - segment.region->start;
  };
  const auto store = [&](uint32_t lane, uint32_t count) {
    std::memcpy(segment.region->host + offset_of(lane), &data[lane * request.bytes],
                count * request.bytes);
  };
  AccessChecker checker = checker_for(*this, request, *segment.region, true);
  for (const uint32_t first : {0U, row_lanes}) {
    if (is_stripe(request, segment.lanes, first) &&
        checker.take_stripe(request.thread(first), offset_of(first))) {
      store(first, row_lanes);
      continue;
    }
    for (const uint32_t lane : Bits(segment.lanes & row_bits << first)) {
      checker.write(request.thread(lane), offset_of(lane), &data[lane * request.bytes]);
      store(lane, 1);
    }
  }
  return true;
}

void BlockSanitizer::write_carefully(const MemoryRequest& request, const Segment& segment,
                                     const WarpBytes& data) {
  const Access& access = request.instruction.access;
  AccessChecker checker = checker_for(*this, request, *segment.region, true);
  for (const uint32_t lane : Bits(segment.lanes)) {
    const uint32_t thread = request.thread(lane);
    const uint64_t offset = request.addresses[lane] - segment.region->start;
    const std::byte* value = &data[lane * request.bytes];
    if (access.is_async) {
      checker.check_write(thread, offset);
      copies_.resize(block.grid.launch.block.count());
      copies_[thread].push_back(
          {&access, segment.region, offset, block.locate(request.instruction)});
    } else {
      checker.write(thread, offset, value);
      before_atomic(request, *segment.region, lane);
      if (segment.region->allocation) order.publish_reads(thread, request.addresses[lane]);
    }
    write_lane(block, request, *segment.region, lane, value);
  }
}

void BlockSanitizer::before_atomic(const MemoryRequest& request, const Region& region,
                                   uint32_t lane) {
  if (!block.grid.program.has_fence) return;
  const Scope release = request.instruction.access.release;
  if (release != Scope::none) order.fence(LaneSet::of_warp(request.warp, lane_bit[lane]), release);
  order.publish(request.thread(lane), request.addresses[lane], region.space == Space::global);
}

void BlockSanitizer::after_atomic(const MemoryRequest& request, Region& region, uint32_t lane) {
  const uint32_t thread = request.thread(lane);
  if (block.grid.program.has_fence) acquire(request, region, lane);
  barriers_.store(request.instruction, request.warp, lane_bit[lane]);
  last_atomic[thread] = request.addresses[lane];
  checker_for(*this, request, region, true)
      .write(thread, request.addresses[lane] - region.start, nullptr);
}

bool BlockSanitizer::on_invalid_access(const InvalidAccess& access) {
  const FindingKind kind =
      access.is_misaligned ? FindingKind::misaligned : FindingKind::out_of_bounds;
  const uint32_t location = block.locate(access.request.instruction);
  if (reporter.wants(kind, location)) {
    const std::string thread = block.describe_thread(access.request.thread(access.lane));
    reporter.report(kind, location, access.describe(block) + ", in " + thread);
  }
  return true;
}

void BlockSanitizer::acquire(const MemoryRequest& request, const Region& region, uint32_t lane) {
  order.acquire(request.thread(lane), request.addresses[lane], region.space == Space::global);
}

void BlockSanitizer::on_commit_copies(const LaneSet& lanes) {
  if (copies_.empty()) return;
  lanes.for_each([&](uint32_t thread) {
    for (PendingCopy& copy : copies_[thread]) ++copy.age;
  });
}

void BlockSanitizer::on_wait_for_copies(const LaneSet& lanes, std::optional<uint32_t> groups_left) {
  if (copies_.empty()) return;
  const auto is_due = [&](const PendingCopy& copy) {
    return !groups_left || copy.age > *groups_left;
  };
  lanes.for_each([&](uint32_t thread) {
    for (const PendingCopy& copy : copies_[thread]) {
      if (!is_due(copy)) break;
      AccessChecker(*this, *copy.access, copy.access->bytes(), *copy.region, AccessRole::write,
                    copy.location)
          .write(thread, copy.offset, nullptr);
    }
    std::erase_if(copies_[thread], is_due);
  });
}

}  // namespace kerndock::ptx
