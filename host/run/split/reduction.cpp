#include "run/split/reduction.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>

#include "core/convert.hpp"

namespace kerndock::run {
namespace {

/// A NaN with an arbitrary payload, as a double and as each of two floats.
constexpr uint64_t unset_word = 0xfff5'c3a7'fff5'c3a7;

/// The ranks combine this many elements at a time, which bounds the memory that messages take.
constexpr size_t elements_per_round = size_t{4} << 20;

DType widest(DType dtype) {
  if (is_complex(dtype)) return DType::complex128;
  if (!is_exact(dtype)) return DType::float64;
  return info(dtype).kind == DTypeClass::signed_integer ? DType::int64 : DType::uint64;
}

template <class T>
uint64_t combine_words(Role role, uint64_t first, uint64_t second) {
  const auto a = std::bit_cast<T>(first);
  const auto b = std::bit_cast<T>(second);
  if constexpr (std::is_integral_v<T>) {
    if (role == Role::sum) return first + second;
  } else {
    if (role == Role::sum || std::isnan(a) || std::isnan(b)) return std::bit_cast<uint64_t>(a + b);
  }
  return std::bit_cast<uint64_t>(role == Role::min ? std::min(a, b) : std::max(a, b));
}

template <class T>
void combine(Role role, bool may_be_unset, std::span<uint64_t> totals,
             std::span<const uint64_t> part) {
  for (size_t index = 0; index < totals.size(); ++index) {
    if (may_be_unset && part[index] == unset_word) continue;
    const bool is_first = may_be_unset && totals[index] == unset_word;
    totals[index] = is_first ? part[index] : combine_words<T>(role, totals[index], part[index]);
  }
}

}  // namespace

std::span<const std::byte> Reduction::unset_element(DType dtype) {
  static constexpr std::array words{unset_word, unset_word};
  return std::as_bytes(std::span(words)).first(size_of(dtype));
}

size_t Reduction::words_per_element() const {
  return size_of(widest(type_.dtype)) / sizeof(uint64_t);
}

void Reduction::add(const Source& part) {
  std::vector<std::byte> bytes(type_.bytes());
  part.read(0, type_.size(), bytes.data());
  Totals widened(type_.size() * words_per_element());
  convert(type_.dtype, bytes.data(), widest(type_.dtype), widened.data(), type_.size());
  if (before_) {
    const size_t size = bytes.size() / widened.size();  // of an element, or half a complex one
    for (size_t word = 0; word < widened.size(); ++word) {
      if (std::memcmp(&bytes[word * size], &unset_word, size) == 0) widened[word] = unset_word;
    }
  }
  const std::scoped_lock lock(mutex_);
  accumulate(totals_, std::move(widened));
}

void Reduction::accumulate(Totals& totals, Totals more) const {
  if (more.empty()) return;
  const DType wide = widest(type_.dtype);
  const bool may_be_unset = before_ != nullptr;
  if (totals.empty()) {
    totals = std::move(more);
  } else if (wide == DType::int64) {
    combine<int64_t>(role_, may_be_unset, totals, more);
  } else if (wide == DType::uint64) {
    const bool is_any = type_.dtype == DType::boolean && role_ == Role::sum;
    combine<uint64_t>(is_any ? Role::max : role_, may_be_unset, totals, more);
  } else {
    combine<double>(role_, may_be_unset, totals, more);
  }
}

/// Converts the totals of some of the output's elements to bytes of the output's dtype.
std::string Reduction::narrow(const Totals& totals, Range elements) const {
  std::string bytes(elements.size() * size_of(type_.dtype), '\0');
  if (bytes.empty()) return bytes;
  const size_t size = bytes.size() / totals.size();  // of an element, or half a complex one
  if (is_exact(type_.dtype)) {
    for (size_t word = 0; word < totals.size(); ++word)
      std::memcpy(&bytes[word * size], &totals[word], size);  // The low bytes come first.
  } else {
    convert(widest(type_.dtype), totals.data(), type_.dtype, bytes.data(), elements.size());
  }
  if (!before_) return bytes;
  std::vector<char> earlier(bytes.size());
  before_->read(elements.first, elements.size(), earlier.data());
  for (size_t word = 0; word < totals.size(); ++word) {
    if (totals[word] == unset_word) std::memcpy(&bytes[word * size], &earlier[word * size], size);
  }
  return bytes;
}

/// In each round, every rank combines its share of the elements and sends the others the result.
SourcePtr Reduction::result(const Cluster& cluster) {
  std::vector<std::byte> result;
  result.reserve(type_.bytes());
  for (size_t first = 0; first < type_.size(); first += elements_per_round) {
    const auto share_of = [&](size_t rank) {
      const size_t count = std::min(elements_per_round, type_.size() - first);
      const Range part = share(count, rank, cluster.size);
      return Range{first + part.first, first + part.end};
    };
    // A rank with no rows has no totals, and sends nothing.
    Cluster::Parcels parcels(cluster.size);
    for (size_t rank = 0; rank < cluster.size && !totals_.empty(); ++rank) {
      const Range words = share_of(rank).times(words_per_element());
      parcels[rank].assign(reinterpret_cast<const char*>(totals_.data() + words.first),
                           words.size() * sizeof(uint64_t));
    }
    Totals own;
    for (const std::string& parcel : cluster.exchange(std::move(parcels))) {
      Totals received(parcel.size() / sizeof(uint64_t));
      parcel.copy(reinterpret_cast<char*>(received.data()), parcel.size());
      accumulate(own, std::move(received));
    }
    for (const std::string& parcel : cluster.gather(narrow(own, share_of(cluster.rank)))) {
      const auto bytes = std::as_bytes(std::span(parcel));
      result.insert(result.end(), bytes.begin(), bytes.end());
    }
  }
  totals_ = {};
  return memory_source(type_, std::move(result));
}

}  // namespace kerndock::run
