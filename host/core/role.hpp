#pragma once

namespace kerndock {

/// How a tensor is shared out when a step is split into parts.
enum class Role {
  rows,   // Each part has its own rows, and the halo around them.
  whole,  // Each part has all of this input.
  // Each part has an output of full size, and these are combined element by element:
  sum,
  min,
  max,
};

constexpr bool is_reduction(Role role) { return role != Role::rows && role != Role::whole; }

}  // namespace kerndock
