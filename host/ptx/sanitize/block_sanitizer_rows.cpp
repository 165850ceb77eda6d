// The part of BlockSanitizer that takes whole rows of plain accesses, which most accesses are.

#include <cstring>

#include "ptx/link/windows.hpp"
#include "ptx/sanitize/access_checker.hpp"

namespace kerndock::ptx {
namespace {

constexpr size_t most_postponed_reads = 4096;

void record_rows(AccessChecker& checker, const Region& region, uint32_t warp, const Rows& rows) {
  for (uint32_t half = 0; half < 2; ++half) {
    checker.read_row(warp * warp_size + half * row_lanes, rows.starts[half] - region.host,
                     rows.repeats);
  }
}

}  // namespace

BlockSanitizer::SharedShadow::SharedShadow(Region& variable)
    : ShadowMemory(variable.bytes,
                   std::make_shared<Definedness>(
                       variable.bytes, variable.start != shared_window + reserved_address)),
      region(variable) {}

void BlockSanitizer::drop_shared_records() {
  for (const auto& [shadow, page] : shared_records.pages) *page = {};
  shared_records.pages.clear();
  shared_records.arena.clear();
  for (SharedShadow* shadow : shared_) {
    shadow->has_records = false;
    shadow->postponed.clear();
    shadow->postponed_rows.clear();
  }
}

void BlockSanitizer::record_postponed(Region& region) {
  if (region.space != Space::shared) return;
  if (region.original != nullptr) return owner_of(region).record_postponed(*region.original);
  auto& shadow = static_cast<SharedShadow&>(shadow_of(region));
  shadow.is_all_defined = false;
  if (std::exchange(shadow.has_records, true)) return;
  const Rows* next = shadow.postponed_rows.data();
  for (const PostponedRead& read : shadow.postponed) {
    AccessChecker checker(*this, *read.access, read.access->element, region, AccessRole::read,
                          read.location);
    checker.backdate(read.time);
    for (const uint32_t warp : Bits(read.warps)) {
      record_rows(checker, region, warp, read.fixed != nullptr ? read.fixed->rows[warp] : *next++);
    }
  }
}

bool BlockSanitizer::postpone(const Instruction& instruction, SharedShadow& shadow, uint32_t warps,
                              const Rows* rows) {
  if (shadow.has_records || shadow.postponed.size() >= most_postponed_reads) return false;
  const Access& access = instruction.access;
  shadow.postponed.push_back({&access, block.locate(instruction), order.now(), warps,
                              access.is_fixed ? &block.regions.fixed_rows(access) : nullptr});
  if (access.is_fixed) return true;
  for (const uint32_t warp : Bits(warps)) shadow.postponed_rows.push_back(rows[warp]);
  return true;
}

uint32_t BlockSanitizer::take_rows(const Instruction& instruction, uint32_t warps,
                                   const Rows* rows) {
  Region& region = *block.regions.hint(instruction.access);
  if (region.space == Space::param) return warps;
  if (region.space == Space::shared && block.grid.program.uses_async_proxy) return 0;
  // The cached rows of a fixed access may lie in another variable than the hinted one.
  for (const uint32_t warp : Bits(instruction.access.is_fixed ? warps : 0)) {
    const auto offset = static_cast<uint64_t>(rows[warp].starts[0] - region.host);
    if (region.host == nullptr || offset >= region.bytes) warps &= ~lane_bit[warp];
  }
  if (warps == 0) return 0;
  return instruction.output_count == 0 ? take_written_rows(instruction, region, warps, rows)
                                       : take_read_rows(instruction, region, warps, rows);
}

uint32_t BlockSanitizer::take_read_rows(const Instruction& instruction, Region& region,
                                        uint32_t warps, const Rows* rows) {
  const Access& access = instruction.access;
  ShadowMemory& shadow = shadow_of(region);
  auto* shared = region.space == Space::shared ? static_cast<SharedShadow*>(&shadow) : nullptr;
  if (shared != nullptr && !shared->has_records && shared->postponed.empty()) {
    shared->is_all_defined = !shadow.definedness->has_undefined(0, region.bytes);
  }
  const bool may_be_in_flight = shared != nullptr && !copies_.empty();
  if (shared == nullptr || !shared->is_all_defined || may_be_in_flight) {
    for (const uint32_t warp : Bits(warps)) {
      const uint32_t bytes = access.element * (rows[warp].repeats ? 1 : row_lanes);
      for (const std::byte* start : rows[warp].starts) {
        if (shadow.definedness->has_undefined(start - region.host, bytes) ||
            (may_be_in_flight && copies_.find(region, start - region.host, bytes) != nullptr)) {
          warps &= ~lane_bit[warp];
        }
      }
    }
  }
  if (shared != nullptr && postpone(instruction, *shared, warps, rows)) return warps;
  record_postponed(region);
  AccessChecker checker(*this, access, access.element, region, AccessRole::read,
                        block.locate(instruction));
  for (const uint32_t warp : Bits(warps)) record_rows(checker, region, warp, rows[warp]);
  return warps;
}

uint32_t BlockSanitizer::take_written_rows(const Instruction& instruction, Region& region,
                                           uint32_t warps, const Rows* rows) {
  const Access& access = instruction.access;
  ShadowMemory& shadow = shadow_of(region);
  // A narrower element does not lie in its register as it does in memory.
  if (access.element < 4 || access.is_async || !shadow.read_only.empty()) return 0;
  if (region.space == Space::shared && !copies_.empty()) return 0;
  if (values_.has_steered_threads()) return 0;
  warps &= ~values_.tainted_warps(instruction.input(1));
  record_postponed(region);
  shadow.definedness->note_store_of(access.element);
  const auto values = block.registers.column<std::byte>(instruction.input(1));
  const uint32_t row_bytes = access.element * row_lanes;
  AccessChecker checker(*this, access, access.element, region, AccessRole::write,
                        block.locate(instruction));
  for (const uint32_t warp : Bits(warps)) {
    barriers_.store(instruction, warp, all_lanes);
    for (uint32_t half = 0; half < 2; ++half) {
      const uint32_t thread = warp * warp_size + half * row_lanes;
      std::byte* const target = rows[warp].starts[half];
      const std::byte* const data = values[warp] + half * row_bytes;
      const uint64_t offset = target - region.host;
      if (!checker.take_stripe(thread, offset)) {
        for (uint32_t at = 0; at < row_bytes; at += access.element) {
          checker.write(thread + at / access.element, offset + at, data + at);
          std::memcpy(target + at, data + at, access.element);
        }
      } else if (access.element == 4) {
        std::memcpy(target, data, 4 * row_lanes);
      } else {
        std::memcpy(target, data, 8 * row_lanes);
      }
      shadow.definedness->define(offset, row_bytes);
    }
  }
  return warps;
}

}  // namespace kerndock::ptx
