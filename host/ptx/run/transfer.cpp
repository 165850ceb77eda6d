#include "ptx/run/transfer.hpp"

#include <atomic>
#include <cstring>

#include "core/text.hpp"
#include "ptx/link/windows.hpp"
#include "ptx/sanitize/watch.hpp"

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
using Word = std::conditional_t<
    Size == 1, uint8_t,
    std::conditional_t<Size == 2, uint16_t, std::conditional_t<Size == 4, uint32_t, uint64_t>>>;

template <bool Writes, size_t Size, class Byte>
void copy(std::byte* memory, Byte* data) {
  if constexpr (Writes) {
    std::memcpy(memory, data, Size);
  } else {
    std::memcpy(data, memory, Size);
  }
}

/// Another block, on another core, may be touching the same bytes.
template <bool Writes, size_t Size, class Byte>
void copy_indivisibly(Grid& grid, std::byte* memory, Byte* data) {
  if constexpr (Size > 8) {
    const std::scoped_lock lock(grid.wide_access_mutex);
    copy<Writes, Size>(memory, data);
  } else {
    const std::atomic_ref word(*reinterpret_cast<Word<Size>*>(memory));
    Word<Size> value = Writes ? 0 : word.load(std::memory_order_acquire);
    copy<Writes, Size>(reinterpret_cast<std::byte*>(&value), data);
    if constexpr (Writes) word.store(value, std::memory_order_release);
  }
}

template <bool Writes, size_t Size, class Byte>
void copy_local(Registers& registers, uint32_t thread, uint64_t offset, Byte* data) {
  for (size_t at = 0; at < Size; at += 4) {
    auto* word = reinterpret_cast<std::byte*>(registers.local_row(offset + at) + thread);
    copy<Writes, std::min<size_t>(Size, 4)>(word + offset % 4, data + at);
  }
}

/// Lane i's bytes are at `data + i * step`.
template <bool Writes, class Byte>
void copy_run(Block& block, const Transfer& transfer, const Region& region, uint32_t lanes,
              Byte* data, size_t step) {
  const bool contended = region.space == Space::global && transfer.instruction.access.is_strong();
  const uint64_t start = region.start;
  std::byte* const host = region.host;
  with_size(transfer.bytes, [&](auto size) {
    for (const uint32_t lane : Bits(lanes)) {
      const uint64_t offset = transfer.addresses[lane] - start;
      if (!host) {
        copy_local<Writes, size>(block.registers, transfer.thread(lane), offset,
                                 data + lane * step);
      } else if (contended) {
        copy_indivisibly<Writes, size>(block.grid, host + offset, data + lane * step);
      } else {
        copy<Writes, size>(host + offset, data + lane * step);
      }
    }
  });
}

uint32_t lanes_inside(const Transfer& transfer, const Region& region, uint32_t lanes) {
  const uint64_t last = region.bytes - transfer.bytes;
  // An offset before the start or after the last has the top bit set in one of the two terms.
  const auto strays = [&](uint32_t lane) {
    const uint64_t offset = transfer.addresses[lane] - region.start;
    return (offset | (last - offset)) >> 63 | (offset & (transfer.bytes - 1));
  };
  uint64_t any = 0;
  for (uint32_t lane = 0; lane < warp_size; ++lane) any |= strays(lane);
  if (any == 0) return lanes;
  for (const uint32_t lane : Bits(lanes)) {
    if (strays(lane) != 0) lanes &= ~lane_bit[lane];
  }
  return lanes;
}

/// The region that the other lanes touch, or else that the instruction touched last.
uint64_t likely_origin(Block& block, const Transfer& transfer) {
  for (const uint32_t lane : Bits(transfer.lanes)) {
    if (const Region* region = block.regions.find(transfer.addresses[lane], 1))
      return region->start;
  }
  return block.regions.hint(transfer.instruction.access)->start;
}

void reject(Block& block, const Transfer& transfer, uint32_t lane, FindingKind kind,
            std::string_view action) {
  const Instruction& instruction = transfer.instruction;
  if (block.watch && !block.watch->reporter.wants(kind, block.locate(instruction))) return;
  const std::string problem = fmt::format(
      "{} {} of {} at {}", kind == FindingKind::misaligned ? "misaligned" : "out-of-bounds", action,
      plural(transfer.bytes, "byte"),
      block.regions.describe(transfer.addresses[lane], instruction.access.element,
                             likely_origin(block, transfer)));
  if (!block.watch) throw block.fault(instruction, transfer.thread(lane), problem);
  block.watch->reporter.report(kind, block.locate(instruction),
                               problem + ", in " + block.describe_thread(transfer.thread(lane)));
}

}  // namespace

Transfer transfer_at(const Block& block, const Instruction& instruction, Operand base,
                     uint32_t warp, uint32_t lanes) {
  const Access& access = instruction.access;
  const uint64_t window = window_of(access.space);
  const uint64_t wrap = window == 0 ? UINT64_MAX : window_bytes - 1;
  WarpOf<uint64_t> addresses;
  block.registers.get_warp(base, warp, addresses);
  for (uint64_t& address : addresses) address = window + ((address + access.offset) & wrap);
  return {instruction, warp, lanes, access.bytes(), addresses};
}

Run next_run(Block& block, const Transfer& transfer, uint32_t& left, std::string_view action) {
  Region*& hint = block.regions.hint(transfer.instruction.access);
  for (; left != 0; left &= left - 1) {
    const uint64_t address = transfer.addresses[lowest(left)];
    Region* region =
        hint->holds(address, transfer.bytes) ? hint : block.regions.find(address, transfer.bytes);
    if (!region || (address & (transfer.bytes - 1)) != 0) {
      reject(block, transfer, lowest(left),
             region ? FindingKind::misaligned : FindingKind::out_of_bounds, action);
      continue;
    }
    hint = region;
    const uint32_t lanes = std::has_single_bit(left) ? left : lanes_inside(transfer, *region, left);
    left &= ~lanes;
    return {region, lanes};
  }
  return {};
}

void read_lanes(Block& block, const Transfer& transfer, WarpBytes& data) {
  uint32_t skipped = transfer.lanes;
  for (uint32_t left = transfer.lanes; left != 0;) {
    const Run run = next_run(block, transfer, left, "read");
    if (run.lanes == 0) break;
    copy_run<false>(block, transfer, *run.region, run.lanes, data.data(), transfer.bytes);
    if (block.watch) block.watch->read(transfer, run);
    skipped &= ~run.lanes;
  }
  for (const uint32_t lane : Bits(skipped)) {
    std::memset(&data[lane * transfer.bytes], 0, transfer.bytes);
  }
  block.polled |= transfer.instruction.access.is_strong();
}

void write_lanes(Block& block, const Transfer& transfer, const WarpBytes& data) {
  for (uint32_t left = transfer.lanes; left != 0;) {
    const Run run = next_run(block, transfer, left, "write");
    if (run.lanes == 0) break;
    if (!block.watch || !block.watch->write(transfer, run, data)) {
      copy_run<true>(block, transfer, *run.region, run.lanes, data.data(), transfer.bytes);
    }
    block.progressed |= run.region->space != Space::local;
  }
}

uint64_t read_one(Block& block, const Instruction& instruction, uint32_t thread, uint64_t address,
                  uint32_t bytes) {
  const uint32_t lane = thread % warp_size;
  Transfer transfer{instruction, thread / warp_size, lane_bit[lane], bytes, {}};
  transfer.addresses[lane] = address;
  WarpBytes data;
  read_lanes(block, transfer, data);
  uint64_t value = 0;
  std::memcpy(&value, &data[lane * bytes], bytes);
  return value;
}

void write_lane(Block& block, const Transfer& transfer, const Region& region, uint32_t lane,
                const std::byte* data) {
  copy_run<true>(block, transfer, region, lane_bit[lane], data, 0);
}

}  // namespace kerndock::ptx
