#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "ptx/syntax/type.hpp"

namespace kerndock::ptx {

/// What emu keeps in the 128 opaque bytes of a CUtensorMap. The innermost axis comes first.
struct TensorMap {
  static constexpr uint32_t max_rank = 5;
  static constexpr uint32_t valid_mark = 0x6b746d31;

  uint32_t rank() const { return last_axis + 1; }
  /// Returns the type that a reduction works in.
  Type element_type() const;
  /// Whether its data type is one of the driver's two that end in _FTZ.
  bool flushes_subnormals() const { return data_type == 10 || data_type == 12; }
  /// Returns the bytes within which 16-byte chunks are swizzled, or 16 if they are not.
  uint32_t swizzle_bytes() const { return 16U << swizzle; }

  /// Returns the rule of cuTensorMapEncodeTiled that the map breaks, or nothing.
  std::string problem() const;

  uint64_t address = 0;
  uint64_t unused = 0;  // CUTLASS changes a bit here, for the sake of some drivers.
  std::array<uint64_t, max_rank - 1> strides{};  // in bytes, from the second axis on
  std::array<uint32_t, max_rank> extents{};      // with zero for 2^32
  std::array<uint32_t, max_rank> box{};
  std::array<uint32_t, max_rank> steps{};
  uint32_t last_axis = 0;
  uint32_t mark = valid_mark;
  // These three hold values of the driver's enums.
  uint8_t data_type = 0;
  uint8_t swizzle = 0;
  uint8_t fills_with_nan = 0;
};

static_assert(sizeof(TensorMap) <= 128);

/// Returns where a swizzle of this many bytes puts an address of shared memory. It permutes the
/// chunks within each 128 bytes by the number of that line, counted from `first_line`.
constexpr uint32_t swizzled(uint32_t address, uint32_t swizzle_bytes, uint32_t first_line = 0) {
  return address ^ ((address >> 7) - first_line) % (swizzle_bytes / 16) << 4;
}

}  // namespace kerndock::ptx
