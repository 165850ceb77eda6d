#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>

namespace kerndock::ptx {

/// The bytes of global memory that nothing has written, a bit each.
class Definedness {
 public:
  static constexpr size_t chunk_bytes = size_t{1} << 16;
  using Chunk = std::array<uint64_t, chunk_bytes / 64>;

  void mark(uint64_t address, size_t bytes, bool undefined);
  void copy(uint64_t to, uint64_t from, size_t bytes);

  /// The offset of the first byte in the given state.
  std::optional<size_t> find(uint64_t address, size_t bytes, bool undefined) const;

  /// The word for the 64 bytes around `address`, which the rest of its chunk follows.
  /// Null if all of the chunk is defined.
  uint64_t* words_at(uint64_t address);

 private:
  std::map<uint64_t, Chunk> chunks_;
};

}  // namespace kerndock::ptx
