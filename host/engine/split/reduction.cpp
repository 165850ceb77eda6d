#include "engine/split/reduction.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <span>

#include "core/convert.hpp"

namespace kerndock::engine {
namespace {

DType widest(DType dtype) {
  if (is_complex(dtype)) return DType::complex128;
  if (!is_exact(dtype)) return DType::float64;
  return info(dtype).kind == DTypeClass::signed_integer ? DType::int64 : DType::uint64;
}

template <class T>
T combined(Role role, T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    if (role == Role::sum)
      return static_cast<T>(static_cast<uint64_t>(a) + static_cast<uint64_t>(b));
  } else {
    if (role == Role::sum || std::isnan(a) || std::isnan(b)) return a + b;
  }
  return role == Role::min ? std::min(a, b) : std::max(a, b);
}

template <class T>
void combine(Role role, std::vector<std::byte>& total, const std::vector<std::byte>& part) {
  auto* totals = reinterpret_cast<T*>(total.data());
  const auto* parts = reinterpret_cast<const T*>(part.data());
  for (size_t at = 0; at < total.size() / sizeof(T); ++at)
    totals[at] = combined(role, totals[at], parts[at]);
}

}  // namespace

void Reduction::add(const Source& part) {
  const DType wide = widest(type_.dtype);
  std::vector<std::byte> narrow(type_.bytes());
  std::vector<std::byte> widened(type_.size() * size_of(wide));
  part.read(0, type_.size(), narrow.data());
  convert(type_.dtype, narrow.data(), wide, widened.data(), type_.size());

  add(std::move(widened));
}

void Reduction::add(std::vector<std::byte> widened) {
  if (widened.empty()) return;
  const DType wide = widest(type_.dtype);
  const std::scoped_lock lock(mutex_);
  if (total_.empty()) {
    total_ = std::move(widened);
  } else if (wide == DType::int64) {
    combine<int64_t>(role_, total_, widened);
  } else if (wide == DType::uint64) {
    combine<uint64_t>(type_.dtype == DType::boolean && role_ == Role::sum ? Role::max : role_,
                      total_, widened);
  } else {
    combine<double>(role_, total_, widened);
  }
}

SourcePtr Reduction::result(const Cluster& cluster) {
  const Cluster::Parcels totals =
      cluster.gather({reinterpret_cast<const char*>(total_.data()), total_.size()});
  total_.clear();
  for (const std::string& total : totals) {
    const auto widened = std::as_bytes(std::span(total));
    add({widened.begin(), widened.end()});
  }
  std::vector<std::byte> bytes(type_.bytes());
  if (!is_exact(type_.dtype)) {
    convert(widest(type_.dtype), total_.data(), type_.dtype, bytes.data(), type_.size());
  } else {
    const size_t size = size_of(type_.dtype);  // the low bytes come first
    for (size_t at = 0; at < type_.size(); ++at)
      std::memcpy(&bytes[at * size], &total_[at * 8], size);
  }
  return memory_source(type_, std::move(bytes));
}

}  // namespace kerndock::engine
