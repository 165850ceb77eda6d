#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "core/dim3.hpp"

namespace kerndock::device {

struct Launch {
  Dim3 grid;
  Dim3 block;
  size_t shared = 0;  // dynamic, in bytes
};

/// One to three extents, held to the limits that all supported devices share.
Dim3 to_grid(std::span<const int64_t> extents);
Dim3 to_block(std::span<const int64_t> extents);

/// Holds a launch that a plugin made up to the same limits.
void check_limits(const Launch& launch);

}  // namespace kerndock::device
