#pragma once

// The general path for memory accesses, which takes any addresses and checks each of them. The fast
// paths for the usual patterns are in isa/load_store_loops.cpp.

#include <string>
#include <string_view>

#include "ptx/run/block.hpp"

namespace kerndock::ptx {

/// The largest access is a vector of four doubles.
inline constexpr size_t max_access_bytes = 32;

/// One execution of a memory instruction by some lanes of a warp, each with its own generic
/// address.
struct MemoryRequest {
  const Instruction& instruction;
  uint32_t warp;
  uint32_t lanes;
  uint32_t bytes;  // a power of two
  WarpOf<uint64_t> addresses;

  uint32_t thread(uint32_t lane) const { return warp * warp_size + lane; }
};

/// The data of one request, with the lanes' bytes one after another.
struct alignas(32) WarpBytes : std::array<std::byte, warp_size * max_access_bytes> {};

/// Returns what an access adds to the address in each lane's base register.
inline uint64_t offset_of(const Block& block, const Access& access) {
  return access.offset +
         (access.displacement ? *block.registers.column<uint64_t>(*access.displacement)[0] : 0);
}

/// Makes the request for the addresses in `base` plus the instruction's offset, in the
/// instruction's state space.
MemoryRequest request_at(const Block& block, const Instruction& instruction, Operand base,
                         uint32_t warp, uint32_t lanes);

/// Makes the request of one thread for some bytes at a generic address.
MemoryRequest request_of_thread(const Instruction& instruction, uint32_t thread, uint64_t address,
                                uint32_t bytes);

/// The lanes of a request whose accesses are aligned and lie in the same region.
struct Segment {
  Region* region = nullptr;
  uint32_t lanes = 0;
};

/// One lane of a request whose address is out of bounds or misaligned.
struct InvalidAccess {
  const MemoryRequest& request;
  uint32_t lane;
  bool is_misaligned;
  std::string_view action;  // "read", "write" or "atomic update"

  /// Whether it is in the shared memory of a block that has ended.
  bool is_too_late(Block& block) const;
  /// Tells whether the address is misaligned, out of bounds, freed, or in the host's memory.
  FindingKind classify(Block& block) const;
  /// Returns a text such as `out-of-bounds write of 4 bytes at "out"[64], past its 64 elements`.
  std::string describe(Block& block) const;
};

/// Removes the lanes of the next segment from `left` and returns them, or returns no lanes when
/// none remain. An invalid access is a fault unless the observer skips it. `action` names it in the
/// message.
Segment next_segment(Block& block, const MemoryRequest& request, uint32_t& left,
                     std::string_view action);

/// Returns the region of a range of any length that one thread accesses, or null if the observer
/// has skipped an invalid access.
Region* find_range(Block& block, const Instruction& instruction, uint32_t thread, uint64_t address,
                   uint32_t bytes, std::string_view action);

/// These carry out a whole request. A lane whose read is skipped gets zeros.
void read_lanes(Block& block, const MemoryRequest& request, WarpBytes& data);
void write_lanes(Block& block, const MemoryRequest& request, const WarpBytes& data);

/// These read and write up to 8 bytes for one thread, at a generic address.
uint64_t read_one(Block& block, const Instruction& instruction, uint32_t thread, uint64_t address,
                  uint32_t bytes);
void write_one(Block& block, const Instruction& instruction, uint32_t thread, uint64_t address,
               uint32_t bytes, uint64_t value);

/// Stores the bytes of one lane, whose address is known to lie in `region`.
void write_lane(Block& block, const MemoryRequest& request, const Region& region, uint32_t lane,
                const std::byte* data);

}  // namespace kerndock::ptx
