#include "inspection/access_cost.hpp"

#include <algorithm>
#include <bit>
#include <span>

namespace kerndock::inspection {
namespace {

using Kind = WarpAccess::Kind;
using Offsets = std::array<uint64_t, 32>;

/// Fills `storage` with the different values of `offset / unit` among some lanes, in rising order.
std::span<const uint64_t> distinct_units(const WarpAccess& access, uint32_t lanes, uint32_t unit,
                                         Offsets& storage) {
  const int shift = std::countr_zero(unit);
  size_t count = 0;
  for (; lanes != 0; lanes &= lanes - 1) {
    storage[count++] = access.offsets[std::countr_zero(lanes)] >> shift;
  }
  const std::span units(storage.data(), count);
  if (!std::ranges::is_sorted(units)) std::ranges::sort(units);
  return {units.begin(), std::unique(units.begin(), units.end())};
}

Count count_sectors(const WarpAccess& access) {
  Offsets storage;
  const auto elements = distinct_units(access, access.lanes, access.bytes, storage);
  const int shift = std::countr_zero(sector_bytes / access.bytes);
  uint64_t sectors = 1;
  for (size_t index = 1; index < elements.size(); ++index) {
    sectors += elements[index] >> shift != elements[index - 1] >> shift ? 1 : 0;
  }
  return {sectors, (elements.size() * access.bytes + sector_bytes - 1) / sector_bytes};
}

/// Whether each lane has the address of the lane whose number differs by `distance`, if that one
/// takes part.
bool pairs_share_addresses(const WarpAccess& access, uint32_t distance) {
  for (uint32_t left = access.lanes; left != 0; left &= left - 1) {
    const uint32_t lane = std::countr_zero(left);
    const uint32_t other = lane ^ distance;
    if ((access.lanes >> other & 1) != 0 && access.offsets[lane] != access.offsets[other]) {
      return false;
    }
  }
  return true;
}

/// A load whose lanes ask in pairs for the same element needs only half as many phases.
uint32_t lanes_in_phase(const WarpAccess& access) {
  if (access.bytes <= bank_bytes) return 32;
  const uint32_t lanes = bank_count * bank_bytes / access.bytes;
  const bool may_pair = access.kind == Kind::load || access.kind == Kind::atomic_loop;
  const bool is_paired =
      may_pair && (pairs_share_addresses(access, 1) || pairs_share_addresses(access, 2));
  return is_paired ? 2 * lanes : lanes;
}

/// An aligned element of several words conflicts with another in all its banks or in none, so it
/// counts as one word of a wider bank.
uint32_t wavefronts_of_phase(const WarpAccess& access, uint32_t lanes) {
  const uint32_t unit = std::max(access.bytes, bank_bytes);
  const uint32_t last_bank = bank_count * bank_bytes / unit - 1;
  std::array<uint8_t, bank_count> words{};
  Offsets storage;
  for (const uint64_t word : distinct_units(access, lanes, unit, storage))
    ++words[word & last_bank];
  return std::ranges::max(words);
}

template <class Visitor>
void for_each_phase(const WarpAccess& access, const Visitor& visit) {
  const uint32_t width = lanes_in_phase(access);
  for (uint32_t first = 0; first < 32; first += width) {
    const uint32_t lanes = access.lanes & (UINT32_MAX >> (32 - width) << first);
    if (lanes != 0) visit(lanes, wavefronts_of_phase(access, lanes));
  }
}

/// Returns the lanes of an atomic loop that must try again. In each phase of a swap, the lowest
/// lane of each bank is served, and it succeeds unless an earlier phase has changed its element.
uint32_t losers_of_round(const WarpAccess& access) {
  const uint32_t unit = std::max(access.bytes, bank_bytes);
  const uint32_t width = bank_count * bank_bytes / unit;
  uint32_t served = 0;
  uint32_t losers = access.lanes;
  for (uint32_t left = access.lanes; left != 0; left &= left - 1) {
    const uint32_t lane = std::countr_zero(left);
    const uint64_t word = access.offsets[lane] / unit;
    bool is_served = true;
    bool is_stale = false;
    for (uint32_t others = served; others != 0; others &= others - 1) {
      const uint32_t other = std::countr_zero(others);
      const uint64_t taken = access.offsets[other] / unit;
      is_served &= other / width != lane / width || taken % width != word % width;
      is_stale |= taken == word;
    }
    if (is_served) served |= 1U << lane;
    if (is_served && !is_stale) losers &= ~(1U << lane);
  }
  return losers;
}

}  // namespace

Count cost_of(const WarpAccess& access) {
  if (access.lanes == 0) return {};
  if (!access.is_shared) return count_sectors(access);
  Count cost;
  const auto count = [&](uint32_t /*lanes*/, uint32_t wavefronts) { cost += {wavefronts, 1}; };
  for_each_phase(access, count);
  if (access.kind != Kind::atomic_loop) return cost;
  WarpAccess round = access;
  round.lanes = losers_of_round(round);
  while (round.lanes != 0) {
    for_each_phase(round, count);
    round.lanes = losers_of_round(round);
  }
  return cost;
}

uint32_t costliest_phase(const WarpAccess& access) {
  uint32_t costliest = 0;
  uint32_t most = 0;
  for_each_phase(access, [&](uint32_t lanes, uint32_t wavefronts) {
    if (wavefronts <= most) return;
    most = wavefronts;
    costliest = lanes;
  });
  return costliest;
}

std::array<std::vector<uint64_t>, bank_count> words_by_bank(const WarpAccess& access,
                                                            uint32_t lanes) {
  const uint32_t unit = std::max(access.bytes, bank_bytes);
  const uint32_t words = unit / bank_bytes;
  std::array<std::vector<uint64_t>, bank_count> banks;
  Offsets storage;
  for (const uint64_t element : distinct_units(access, lanes, unit, storage)) {
    for (uint64_t word = element * words; word < (element + 1) * words; ++word) {
      banks[word % bank_count].push_back(word);
    }
  }
  return banks;
}

}  // namespace kerndock::inspection
