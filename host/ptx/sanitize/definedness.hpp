#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>

namespace kerndock::ptx {

/// A sparse bitmap of the bytes of global memory that nothing has written.
class Definedness {
 public:
  static constexpr size_t chunk_bytes = size_t{1} << 16;
  using Chunk = std::array<uint64_t, chunk_bytes / 64>;

  void mark(uint64_t address, size_t bytes, bool undefined);
  void copy(uint64_t to, uint64_t from, size_t bytes);

  /// Returns the offset of the first byte that is in the given state.
  std::optional<size_t> find(uint64_t address, size_t bytes, bool undefined) const;

  /// Returns the word for the 64 bytes around `address`. The words for the rest of its chunk follow
  /// it. Returns null if the whole chunk is defined.
  uint64_t* words_at(uint64_t address);

 private:
  std::map<uint64_t, Chunk> chunks_;
};

}  // namespace kerndock::ptx
