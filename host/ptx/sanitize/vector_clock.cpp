#include "ptx/sanitize/vector_clock.hpp"

#include <bit>

namespace kerndock::ptx {

using Trie = std::shared_ptr<const VectorClock::Node>;

/// The keys under a branch agree with `key` above `bit`, and that bit picks the child.
struct VectorClock::Node {
  uint64_t key;
  uint64_t bit;  // 0 in a leaf
  uint32_t time;
  Trie low;
  Trie high;

  bool covers(uint64_t other) const { return bit == 0 ? other == key : (other ^ key) / 2 < bit; }
};

namespace {

Trie make_branch(uint64_t key, uint64_t bit, Trie low, Trie high) {
  return std::make_shared<const VectorClock::Node>(
      VectorClock::Node{key, bit, 0, std::move(low), std::move(high)});
}

Trie join_tries(const Trie& a, const Trie& b) {
  if (a == b || !b) return a;
  if (!a) return b;
  if (a->bit < b->bit) return join_tries(b, a);
  if (!a->covers(b->key)) {
    const uint64_t bit = std::bit_floor(a->key ^ b->key);
    return (a->key & bit) == 0 ? make_branch(a->key, bit, a, b) : make_branch(a->key, bit, b, a);
  }
  if (a->bit == 0) return a->time > b->time ? a : b;
  const bool level = a->bit == b->bit;
  const bool goes_high = (b->key & a->bit) != 0;
  Trie low;
  Trie high;
  if (level) {
    low = join_tries(a->low, b->low);
    high = join_tries(a->high, b->high);
  } else if (goes_high) {
    low = a->low;
    high = join_tries(a->high, b);
  } else {
    low = join_tries(a->low, b);
    high = a->high;
  }
  if (level && low == b->low && high == b->high) return b;
  if (low == a->low && high == a->high) return a;
  return make_branch(a->key, a->bit, std::move(low), std::move(high));
}

}  // namespace

VectorClock::VectorClock(uint64_t key, uint32_t time)
    : root_(std::make_shared<const Node>(Node{key, 0, time, nullptr, nullptr})) {}

uint32_t VectorClock::operator[](uint64_t key) const {
  const Node* node = root_.get();
  while (node && node->bit != 0) node = ((key & node->bit) == 0 ? node->low : node->high).get();
  return node && node->key == key ? node->time : 0;
}

void VectorClock::join(const VectorClock& other) {
  if (root_ != other.root_) root_ = join_tries(root_, other.root_);
}

void VectorClock::raise(uint64_t key, uint32_t time) {
  if ((*this)[key] < time) join({key, time});
}

}  // namespace kerndock::ptx
