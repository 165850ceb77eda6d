#pragma once

namespace kerndock {

/// What each part of a split step has of a tensor.
enum class Role {
  rows,   // its own rows, and the halo
  whole,  // all of an input
  // An output of full size, and the parts' results are combined element by element:
  sum,
  min,
  max,
};

constexpr bool is_reduction(Role role) { return role != Role::rows && role != Role::whole; }

}  // namespace kerndock
