#include "ptx/sanitize/definedness.hpp"

#include <algorithm>
#include <bit>
#include <vector>

namespace kerndock::ptx {
namespace {

/// The bits of the word at `at` that stand for bytes from `at` to `end`.
uint64_t bits_between(uint64_t at, uint64_t end) {
  const uint64_t count = end - at;
  return (count >= 64 ? UINT64_MAX : (uint64_t{1} << count) - 1) << at % 64;
}

uint64_t next_multiple(uint64_t at, uint64_t step) { return (at / step + 1) * step; }

}  // namespace

void Definedness::mark(uint64_t address, size_t bytes, bool undefined) {
  const uint64_t end = address + bytes;
  for (uint64_t start = address; start < end; start = next_multiple(start, chunk_bytes)) {
    const uint64_t stop = std::min(end, next_multiple(start, chunk_bytes));
    const uint64_t number = start / chunk_bytes;
    if (!undefined && stop - start == chunk_bytes) chunks_.erase(number);
    if (!undefined && !chunks_.contains(number)) continue;
    Chunk& chunk = chunks_[number];
    for (uint64_t at = start; at < stop; at = next_multiple(at, 64)) {
      uint64_t& word = chunk[at % chunk_bytes / 64];
      word = undefined ? word | bits_between(at, stop) : word & ~bits_between(at, stop);
    }
  }
}

std::optional<size_t> Definedness::find(uint64_t address, size_t bytes, bool undefined) const {
  const uint64_t end = address + bytes;
  for (uint64_t start = address; start < end; start = next_multiple(start, chunk_bytes)) {
    const auto chunk = chunks_.find(start / chunk_bytes);
    if (chunk == chunks_.end() && undefined) continue;
    if (chunk == chunks_.end()) return start - address;
    const uint64_t stop = std::min(end, next_multiple(start, chunk_bytes));
    for (uint64_t at = start; at < stop; at = next_multiple(at, 64)) {
      const uint64_t word = chunk->second[at % chunk_bytes / 64];
      const uint64_t found = (undefined ? word : ~word) & bits_between(at, stop);
      if (found != 0) return at - at % 64 + std::countr_zero(found) - address;
    }
  }
  return std::nullopt;
}

void Definedness::copy(uint64_t to, uint64_t from, size_t bytes) {
  std::vector<std::pair<size_t, size_t>> gaps;  // all found first, as the ranges may overlap
  for (size_t at = 0; const auto skipped = find(from + at, bytes - at, true);) {
    at += *skipped;
    gaps.emplace_back(at, find(from + at, bytes - at, false).value_or(bytes - at));
    at += gaps.back().second;
  }
  mark(to, bytes, false);
  for (const auto& [offset, length] : gaps) mark(to + offset, length, true);
}

uint64_t* Definedness::words_at(uint64_t address) {
  const auto chunk = chunks_.find(address / chunk_bytes);
  return chunk == chunks_.end() ? nullptr : &chunk->second[address % chunk_bytes / 64];
}

}  // namespace kerndock::ptx
