#pragma once

#include <string>
#include <string_view>

#include "ptx/run/block.hpp"

namespace kerndock::ptx {

/// The largest access: a vector of four doubles.
inline constexpr size_t max_access_bytes = 32;

/// One access by some lanes of a warp, each to its own generic address.
struct MemoryRequest {
  const Instruction& instruction;
  uint32_t warp;
  uint32_t lanes;
  uint32_t bytes;  // a power of two
  WarpOf<uint64_t> addresses;

  uint32_t thread(uint32_t lane) const { return warp * warp_size + lane; }
};

/// Room for what a warp moves at once: the lanes' bytes, one after another.
struct alignas(32) WarpBytes : std::array<std::byte, warp_size * max_access_bytes> {};

/// The transfer at `base`, in the instruction's state space, plus its offset.
MemoryRequest request_at(const Block& block, const Instruction& instruction, Operand base,
                         uint32_t warp, uint32_t lanes);

/// Lanes whose accesses are aligned and lie in one region.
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

  /// Returns a text such as `out-of-bounds write of 4 bytes at "out"[64], past its 64 elements`.
  std::string describe(Block& block) const;
};

/// Takes the next run out of `left`; none when that is empty. Any other access is a fault, or with
/// a sanitizer a finding, and `action` is its name there.
Segment next_segment(Block& block, const MemoryRequest& request, uint32_t& left,
                     std::string_view action);

/// A lane that is skipped reads zeros.
void read_lanes(Block& block, const MemoryRequest& request, WarpBytes& data);
void write_lanes(Block& block, const MemoryRequest& request, const WarpBytes& data);

/// Up to 8 bytes for one thread, from a generic address.
uint64_t read_one(Block& block, const Instruction& instruction, uint32_t thread, uint64_t address,
                  uint32_t bytes);

/// Stores the bytes of one lane of a run.
void write_lane(Block& block, const MemoryRequest& request, const Region& region, uint32_t lane,
                const std::byte* data);

}  // namespace kerndock::ptx
