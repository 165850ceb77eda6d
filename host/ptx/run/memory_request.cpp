#include "ptx/run/memory_request.hpp"

#include <atomic>
#include <cstring>

#include "core/text.hpp"
#include "platform/page_guard.hpp"
#include "ptx/link/windows.hpp"

namespace kerndock::ptx {
namespace {

/// Calls `body` with `bytes` as a constant, which turns a copy into a move or two.
template <size_t Size = 1, class Body>
void with_size(uint32_t bytes, const Body& body) {
  if constexpr (Size < max_access_bytes) {
    if (bytes != Size) return with_size<Size * 2>(bytes, body);
  }
  body(std::integral_constant<size_t, Size>());
}

template <size_t Size>
using UnsignedOfSize = std::conditional_t<
    Size == 1, uint8_t,
    std::conditional_t<Size == 2, uint16_t, std::conditional_t<Size == 4, uint32_t, uint64_t>>>;

template <bool Writes, size_t Size, class Byte>
void copy_bytes(std::byte* memory, Byte* data) {
  if constexpr (Writes) {
    std::memcpy(memory, data, Size);
  } else {
    std::memcpy(data, memory, Size);
  }
}

/// Copies as one atomic step, since a block on another core may be touching the same bytes.
template <bool Writes, size_t Size, class Byte>
void copy_indivisibly(Grid& grid, std::byte* memory, Byte* data) {
  if constexpr (Size > 8) {
    const std::scoped_lock lock(grid.wide_access_mutex);
    copy_bytes<Writes, Size>(memory, data);
  } else {
    const std::atomic_ref word(*reinterpret_cast<UnsignedOfSize<Size>*>(memory));
    UnsignedOfSize<Size> value = Writes ? 0 : word.load(std::memory_order_acquire);
    copy_bytes<Writes, Size>(reinterpret_cast<std::byte*>(&value), data);
    if constexpr (Writes) word.store(value, std::memory_order_release);
  }
}

template <bool Writes, size_t Size, class Byte>
void copy_local(Registers& registers, uint32_t thread, uint64_t offset, Byte* data) {
  for (size_t at = 0; at < Size; at += 4) {
    auto* word = reinterpret_cast<std::byte*>(registers.local_row(offset + at) + thread);
    copy_bytes<Writes, std::min<size_t>(Size, 4)>(word + offset % 4, data + at);
  }
}

/// Copies between a region and `data`, in which the bytes of lane i start at `i * step`.
template <bool Writes, class Byte>
void copy_segment(Block& block, const MemoryRequest& request, const Region& region, uint32_t lanes,
                  Byte* data, size_t step) {
  const bool contended = region.space == Space::global && request.instruction.access.is_strong();
  const uint64_t start = region.start;
  std::byte* const host = region.host;
  with_size(request.bytes, [&](auto size) {
    for (const uint32_t lane : Bits(lanes)) {
      const uint64_t offset = request.addresses[lane] - start;
      if (!host) {
        copy_local<Writes, size>(block.registers, request.thread(lane), offset, data + lane * step);
      } else if (contended) {
        copy_indivisibly<Writes, size>(block.grid, host + offset, data + lane * step);
      } else {
        copy_bytes<Writes, size>(host + offset, data + lane * step);
      }
    }
  });
}

uint32_t lanes_inside(const MemoryRequest& request, const Region& region, uint32_t lanes) {
  const uint64_t last = region.bytes - request.bytes;
  // An offset before the start or after the last has the top bit set in one of the two terms.
  const auto strays = [&](uint32_t lane) {
    const uint64_t offset = request.addresses[lane] - region.start;
    return (offset | (last - offset)) >> 63 | (offset & (request.bytes - 1));
  };
  uint64_t any = 0;
  for (uint32_t lane = 0; lane < warp_size; ++lane) any |= strays(lane);
  if (any == 0) return lanes;
  for (const uint32_t lane : Bits(lanes)) {
    if (strays(lane) != 0) lanes &= ~lane_bit[lane];
  }
  return lanes;
}

/// Guesses which region a stray address was meant for: one that the other lanes touch, or else the
/// one that the instruction touched last.
uint64_t likely_origin(Block& block, const MemoryRequest& request) {
  for (const uint32_t lane : Bits(request.lanes)) {
    if (const Region* region = block.regions.find(request.addresses[lane], 1)) return region->start;
  }
  return block.regions.hint(request.instruction.access)->start;
}

bool has_left(const Region* region) {
  return region != nullptr && region->owner != nullptr && region->owner->alive.empty();
}

/// Throws a fault, unless the observer lets the launch go on without this access.
void reject(Block& block, const InvalidAccess& access) {
  if (block.observer && block.observer->on_invalid_access(access)) return;
  const MemoryRequest& request = access.request;
  Fault fault = block.fault(
      request.instruction, request.thread(access.lane), access.describe(block),
      access.is_misaligned ? Fault::Cause::misaligned_address : Fault::Cause::illegal_address);
  fault.finding_kind = access.classify(block);
  throw std::move(fault);
}

}  // namespace

bool InvalidAccess::is_too_late(Block& block) const {
  const uint64_t address = request.addresses[lane];
  return space_of(address) == Space::shared && has_left(block.regions.find(address, request.bytes));
}

FindingKind InvalidAccess::classify(Block& block) const {
  if (is_misaligned) return FindingKind::misaligned;
  if (is_too_late(block)) return FindingKind::freed;
  if (space_of(request.addresses[lane]) != Space::global) return FindingKind::out_of_bounds;
  const auto* address = reinterpret_cast<const void*>(request.addresses[lane]);
  const Memory& memory = block.grid.memory;
  if (const auto unmapped = memory.find(address, request.bytes)) {
    return unmapped->devices == 0 ? FindingKind::freed : FindingKind::wrong_space;
  }
  const Memory::Neighbour neighbour = memory.neighbour_of(address);
  if (neighbour == Memory::Neighbour::freed) return FindingKind::freed;
  const bool is_stray = neighbour == Memory::Neighbour::live || likely_origin(block, request) != 0;
  return !is_stray && platform::is_mapped(address) ? FindingKind::wrong_space
                                                   : FindingKind::out_of_bounds;
}

std::string InvalidAccess::describe(Block& block) const {
  const FindingKind kind = classify(block);
  const uint64_t address = request.addresses[lane];
  std::string place = block.regions.describe(
      address, request.instruction.access.element,
      kind == FindingKind::out_of_bounds ? likely_origin(block, request) : 0);
  if (kind == FindingKind::wrong_space &&
      !block.grid.memory.contains(reinterpret_cast<const void*>(address), 1)) {
    place = fmt::format("address {:#x}, which is host memory that no GPU can reach", address);
  }
  if (is_too_late(block)) place += ", which has left its cluster";
  const std::string_view adjective = is_misaligned                        ? "misaligned"
                                     : kind == FindingKind::out_of_bounds ? "out-of-bounds"
                                                                          : "illegal";
  return fmt::format("{} {} of {} at {}", adjective, action, plural(request.bytes, "byte"), place);
}

MemoryRequest request_at(const Block& block, const Instruction& instruction, Operand base,
                         uint32_t warp, uint32_t lanes) {
  const Access& access = instruction.access;
  const uint64_t window = window_of(access.space);
  const uint64_t wrap = window == 0 ? UINT64_MAX : window_bytes - 1;
  WarpOf<uint64_t> addresses;
  block.registers.get_warp(base, warp, addresses);
  const uint64_t offset = offset_of(block, access);
  for (uint64_t& address : addresses) address = window + ((address + offset) & wrap);
  return {instruction, warp, lanes, access.bytes(), addresses};
}

MemoryRequest request_of_thread(const Instruction& instruction, uint32_t thread, uint64_t address,
                                uint32_t bytes) {
  const uint32_t lane = thread % warp_size;
  MemoryRequest request{instruction, thread / warp_size, lane_bit[lane], bytes, {}};
  request.addresses[lane] = address;
  return request;
}

Segment next_segment(Block& block, const MemoryRequest& request, uint32_t& left,
                     std::string_view action) {
  Region*& hint = block.regions.hint(request.instruction.access);
  for (; left != 0; left &= left - 1) {
    const uint64_t address = request.addresses[lowest(left)];
    Region* region =
        hint->holds(address, request.bytes) ? hint : block.regions.find(address, request.bytes);
    if (has_left(region)) region = nullptr;
    if (!region || (address & (request.bytes - 1)) != 0) {
      reject(block, {request, lowest(left), region != nullptr, action});
      continue;
    }
    if (region->owner == nullptr) hint = region;  // The fast paths would not see that block leave.
    const uint32_t lanes = std::has_single_bit(left) ? left : lanes_inside(request, *region, left);
    left &= ~lanes;
    return {region, lanes};
  }
  return {};
}

Region* find_range(Block& block, const Instruction& instruction, uint32_t thread, uint64_t address,
                   uint32_t bytes, std::string_view action) {
  Region* region = block.regions.find(address, bytes);
  if (region != nullptr && region->host != nullptr && !has_left(region)) return region;
  // A range that starts in a region is reported where it leaves that.
  if (const Region* start = block.regions.find(address, 1); start != nullptr && region == nullptr) {
    address = start->start + start->bytes;
  }
  const MemoryRequest request =
      request_of_thread(instruction, thread, address, std::min(std::bit_floor(bytes), 16U));
  reject(block, {request, thread % warp_size, false, action});
  return nullptr;
}

void read_lanes(Block& block, const MemoryRequest& request, WarpBytes& data) {
  uint32_t skipped = request.lanes;
  for (uint32_t left = request.lanes; left != 0;) {
    const Segment segment = next_segment(block, request, left, "read");
    if (segment.lanes == 0) break;
    copy_segment<false>(block, request, *segment.region, segment.lanes, data.data(), request.bytes);
    if (block.observer) block.observer->on_read(request, segment);
    skipped &= ~segment.lanes;
    block.polled_globally |=
        segment.region->space == Space::global && request.instruction.access.is_strong();
  }
  for (const uint32_t lane : Bits(skipped)) {
    std::memset(&data[lane * request.bytes], 0, request.bytes);
  }
  block.polled |= request.instruction.access.is_strong();
}

void write_lanes(Block& block, const MemoryRequest& request, const WarpBytes& data) {
  for (uint32_t left = request.lanes; left != 0;) {
    const Segment segment = next_segment(block, request, left, "write");
    if (segment.lanes == 0) break;
    if (!block.observer || !block.observer->on_write(request, segment, data)) {
      copy_segment<true>(block, request, *segment.region, segment.lanes, data.data(),
                         request.bytes);
    }
    block.progressed |= segment.region->space != Space::local;
  }
}

uint64_t read_one(Block& block, const Instruction& instruction, uint32_t thread, uint64_t address,
                  uint32_t bytes) {
  WarpBytes data;
  read_lanes(block, request_of_thread(instruction, thread, address, bytes), data);
  uint64_t value = 0;
  std::memcpy(&value, &data[size_t{thread % warp_size} * bytes], bytes);
  return value;
}

void write_one(Block& block, const Instruction& instruction, uint32_t thread, uint64_t address,
               uint32_t bytes, uint64_t value) {
  WarpBytes data;
  std::memcpy(&data[size_t{thread % warp_size} * bytes], &value, bytes);
  write_lanes(block, request_of_thread(instruction, thread, address, bytes), data);
}

void write_lane(Block& block, const MemoryRequest& request, const Region& region, uint32_t lane,
                const std::byte* data) {
  copy_segment<true>(block, request, region, lane_bit[lane], data, 0);
}

}  // namespace kerndock::ptx
