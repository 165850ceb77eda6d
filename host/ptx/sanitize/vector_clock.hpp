#pragma once

#include <cstdint>
#include <memory>

namespace kerndock::ptx {

/// A vector clock: for each key, the time before which its accesses are known to have happened.
/// It is an immutable binary trie, so a copy is free and a join visits only what differs. That
/// keeps a chain of blocks, each of which learns of all before it, from costing their square.
class VectorClock {
 public:
  VectorClock() = default;
  VectorClock(uint64_t key, uint32_t time);

  bool empty() const { return !root_; }

  /// 0 for a key that it lacks.
  uint32_t operator[](uint64_t key) const;

  void join(const VectorClock& other);
  void raise(uint64_t key, uint32_t time);

  struct Node;

 private:
  std::shared_ptr<const Node> root_;
};

}  // namespace kerndock::ptx
