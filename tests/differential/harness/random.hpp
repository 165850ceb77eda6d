#pragma once

#include <cstdint>
#include <iterator>
#include <string_view>

namespace kerndock::differential {

/// SplitMix64's output function.
constexpr uint64_t mix(uint64_t x) {
  x += 0x9e3779b97f4a7c15;
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
  x = (x ^ x >> 27) * 0x94d049bb133111eb;
  return x ^ x >> 31;
}

constexpr uint64_t hash_of(std::string_view text) {
  uint64_t hash = 0;
  for (const char c : text) hash = mix(hash ^ static_cast<unsigned char>(c));
  return hash;
}

/// Gives the same numbers everywhere, which the standard distributions do not. Draw at most once
/// in an expression: compilers evaluate operands in different orders.
class Random {
 public:
  explicit Random(std::string_view seed) : state_(hash_of(seed)) {}

  uint64_t next() { return mix(state_++); }
  uint32_t below(uint64_t limit) { return static_cast<uint32_t>(next() % limit); }
  bool one_in(uint32_t count) { return below(count) == 0; }

  template <class Range>
  auto pick(const Range& choices) {
    return choices[below(std::size(choices))];
  }

 private:
  uint64_t state_;
};

}  // namespace kerndock::differential
