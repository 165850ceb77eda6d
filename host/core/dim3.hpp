#pragma once

#include <cstdint>

namespace kerndock {

/// The extents of a grid or a block.
struct Dim3 {
  uint32_t x = 1;
  uint32_t y = 1;
  uint32_t z = 1;

  uint64_t count() const { return uint64_t{x} * y * z; }
  bool operator==(const Dim3&) const = default;
};

/// Whether each extent is from 1 to its limit.
inline bool is_within(const Dim3& extents, const Dim3& limit) {
  return extents.x - 1 < limit.x && extents.y - 1 < limit.y && extents.z - 1 < limit.z;
}

}  // namespace kerndock
