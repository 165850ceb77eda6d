#pragma once

#include <mutex>
#include <unordered_map>

#include "ptx/memory.hpp"

namespace kerndock::ptx {

/// What a module's kernels get from `malloc`. It outlasts a launch. Thread-safe.
class Heap {
 public:
  explicit Heap(Memory& memory) : memory_(memory) {}

  /// 0 when the heap is full.
  uint64_t allocate(size_t bytes);

  /// False if `allocate` did not give the address.
  bool release(uint64_t address);

 private:
  struct Piece {
    OwnedMemory memory;
    size_t cost;
  };

  Memory& memory_;
  std::mutex mutex_;
  std::unordered_map<uint64_t, Piece> pieces_;
  size_t used_ = 0;
};

}  // namespace kerndock::ptx
