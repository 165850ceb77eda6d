#pragma once

#include <array>
#include <cstdint>

namespace kerndock {

/// Philox4x32-10, from Salmon and others, "Parallel random numbers: as easy as 1, 2, 3".
constexpr std::array<uint32_t, 4> philox(std::array<uint32_t, 4> counter,
                                         std::array<uint32_t, 2> key) {
  auto [a, b, c, d] = counter;
  for (int round = 0; round < 10; ++round) {
    const uint64_t first = uint64_t{0xd2511f53} * a;
    const uint64_t second = uint64_t{0xcd9e8d57} * c;
    a = static_cast<uint32_t>(second >> 32) ^ b ^ key[0];
    b = static_cast<uint32_t>(second);
    c = static_cast<uint32_t>(first >> 32) ^ d ^ key[1];
    d = static_cast<uint32_t>(first);
    key[0] += 0x9e3779b9;
    key[1] += 0xbb67ae85;
  }
  return {a, b, c, d};
}

}  // namespace kerndock
