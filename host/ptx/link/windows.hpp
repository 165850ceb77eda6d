#pragma once

// A generic address of global memory is a host address. Shared memory, local memory, parameters and
// functions each get a window of generic addresses, higher than any host pointer.

#include <cstdint>

#include "ptx/syntax/type.hpp"

namespace kerndock::ptx {

/// The size of each window.
inline constexpr uint64_t window_bytes = uint64_t{1} << 32;
inline constexpr uint64_t shared_window = uint64_t{1} << 48;
inline constexpr uint64_t local_window = shared_window + 2 * window_bytes;
inline constexpr uint64_t param_window = shared_window + 4 * window_bytes;
inline constexpr uint64_t function_window = shared_window + 6 * window_bytes;

/// The address of the shared memory that the system reserves. It counts as written when a block
/// starts.
inline constexpr uint32_t reserved_address = 1024;

/// Returns the offset that turns an address in `space` into a generic one.
constexpr uint64_t window_of(Space space) {
  if (space == Space::shared) return shared_window;
  if (space == Space::local) return local_window;
  if (space == Space::param) return param_window;
  return 0;
}

constexpr Space space_of(uint64_t generic) {
  for (const Space space : {Space::shared, Space::local, Space::param}) {
    if (generic - window_of(space) < window_bytes) return space;
  }
  return Space::global;
}

}  // namespace kerndock::ptx
