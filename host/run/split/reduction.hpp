#pragma once

#include <mutex>
#include <span>

#include "core/role.hpp"
#include "core/source.hpp"
#include "run/split/sharded_value.hpp"

namespace kerndock::run {

/// Combines the parts' results for one output, element by element. Floats are summed as doubles,
/// integers wrap around, and NaN wins a minimum or a maximum.
class Reduction {
 public:
  /// A kernel that only stores to the output replaces some of its elements and leaves the others.
  /// For such a kernel, `before` gives the output's earlier elements, and each part starts from
  /// unset_element(). The parts that stored an element are combined; if none did, it stays as it
  /// was.
  Reduction(Role role, TensorType type, SourcePtr before = nullptr)
      : role_(role), type_(std::move(type)), before_(std::move(before)) {}

  /// Whether the dtype has room for a value that no kernel can be expected to store.
  static bool can_be_unset(DType dtype) { return size_of(dtype) >= 4; }
  /// That value, which in a float dtype is a NaN that no arithmetic gives.
  static std::span<const std::byte> unset_element(DType dtype);

  /// Any thread may add a part.
  void add(const Source& part);
  /// Combines the parts of all the ranks, and gives each rank the same bytes.
  SourcePtr result(const Cluster& cluster);

 private:
  /// Elements of the widest dtype of the output's class, in 8-byte words; empty before any part.
  using Totals = std::vector<uint64_t>;

  size_t words_per_element() const;
  void accumulate(Totals& totals, Totals more) const;
  std::string narrow(const Totals& totals, Range elements) const;

  Role role_;
  TensorType type_;
  SourcePtr before_;
  std::mutex mutex_;
  Totals totals_;
};

}  // namespace kerndock::run
