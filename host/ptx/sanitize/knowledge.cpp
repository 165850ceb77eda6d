#include "ptx/sanitize/knowledge.hpp"

#include <bit>

namespace kerndock::ptx {

using Tree = std::shared_ptr<const Knowledge::Node>;

/// The keys under a branch agree with `key` above `bit`, and that bit picks the child.
struct Knowledge::Node {
  uint64_t key;
  uint64_t bit;  // 0 in a leaf
  uint32_t time;
  Tree low;
  Tree high;

  bool covers(uint64_t other) const { return bit == 0 ? other == key : (other ^ key) / 2 < bit; }
};

namespace {

Tree branch(uint64_t key, uint64_t bit, Tree low, Tree high) {
  return std::make_shared<const Knowledge::Node>(
      Knowledge::Node{key, bit, 0, std::move(low), std::move(high)});
}

Tree joined(const Tree& a, const Tree& b) {
  if (a == b || !b) return a;
  if (!a) return b;
  if (a->bit < b->bit) return joined(b, a);
  if (!a->covers(b->key)) {
    const uint64_t bit = std::bit_floor(a->key ^ b->key);
    return (a->key & bit) == 0 ? branch(a->key, bit, a, b) : branch(a->key, bit, b, a);
  }
  if (a->bit == 0) return a->time > b->time ? a : b;
  const bool level = a->bit == b->bit;
  const bool goes_high = (b->key & a->bit) != 0;
  Tree low = level ? joined(a->low, b->low) : goes_high ? a->low : joined(a->low, b);
  Tree high = level ? joined(a->high, b->high) : goes_high ? joined(a->high, b) : a->high;
  if (level && low == b->low && high == b->high) return b;
  if (low == a->low && high == a->high) return a;
  return branch(a->key, a->bit, std::move(low), std::move(high));
}

}  // namespace

Knowledge::Knowledge(uint64_t key, uint32_t time)
    : root_(std::make_shared<const Node>(Node{key, 0, time, nullptr, nullptr})) {}

uint32_t Knowledge::operator[](uint64_t key) const {
  const Node* node = root_.get();
  while (node && node->bit != 0) node = ((key & node->bit) == 0 ? node->low : node->high).get();
  return node && node->key == key ? node->time : 0;
}

void Knowledge::join(const Knowledge& other) {
  if (root_ != other.root_) root_ = joined(root_, other.root_);
}

void Knowledge::raise(uint64_t key, uint32_t time) {
  if ((*this)[key] < time) join({key, time});
}

}  // namespace kerndock::ptx
