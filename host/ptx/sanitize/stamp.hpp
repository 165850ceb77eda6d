#pragma once

#include <cstdint>

#include "ptx/code/lanes.hpp"

namespace kerndock::ptx {

enum class Role : uint32_t {
  read,
  write,
  same_write,  // of the value that a concurrent write had stored already
  volatile_read,
  volatile_write,
  atomic_read,
  atomic_write,
  compare_and_swap,
};

constexpr bool is_strong(Role role) { return role >= Role::volatile_read; }
constexpr bool is_volatile(Role role) {
  return role == Role::volatile_read || role == Role::volatile_write;
}
constexpr bool is_read(Role role) {
  return role == Role::read || role == Role::volatile_read || role == Role::atomic_read;
}

/// The record of one access. All zeros is none.
struct Stamp {
  uint32_t block;  // its number, plus 1
  uint32_t time;   // on that block's clock
  uint32_t details;

  static constexpr uint32_t pack(uint32_t location, Role role, uint32_t thread) {
    return (location * 8 + static_cast<uint32_t>(role)) * max_block_threads + thread;
  }

  uint32_t thread() const { return details % max_block_threads; }
  uint32_t warp() const { return thread() / warp_size; }
  Role role() const { return static_cast<Role>(details / max_block_threads % 8); }
  uint32_t location() const { return details / max_block_threads / 8; }
};

/// 0 within a warp, 1 within a block, and else 2.
inline int distance(const Stamp& a, const Stamp& b) {
  return a.block != b.block ? 2 : a.warp() != b.warp() ? 1 : 0;
}

}  // namespace kerndock::ptx
