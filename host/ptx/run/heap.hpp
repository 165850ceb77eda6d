#pragma once

#include <mutex>
#include <unordered_map>

#include "ptx/memory.hpp"

namespace kerndock::ptx {

/// The heap behind `malloc` in kernels. It lasts from one launch to the next, and is
/// thread-safe.
class Heap {
 public:
  explicit Heap(Memory& memory) : memory_(memory) {}

  static constexpr size_t default_capacity = size_t{8} << 20;  // as on a GPU

  void set_capacity(size_t bytes);

  /// Returns 0 when the heap is full.
  uint64_t allocate(size_t bytes);

  /// Returns false if the address did not come from `allocate`.
  bool release(uint64_t address);

 private:
  struct Piece {
    OwnedMemory memory;
    size_t cost;
  };

  Memory& memory_;
  std::mutex mutex_;
  std::unordered_map<uint64_t, Piece> pieces_;
  size_t capacity_ = default_capacity;
  size_t used_ = 0;
};

}  // namespace kerndock::ptx
