#pragma once

#include <mutex>
#include <span>

#include "core/role.hpp"
#include "core/source.hpp"
#include "run/split/sharded_value.hpp"

namespace kerndock::run {

/// Combines the partial results that the parts of a split step give for one output, element by
/// element. Floats are summed as doubles, integers wrap around, and a NaN wins a minimum or a
/// maximum.
class Reduction {
 public:
  /// `before` is for a kernel that only stores to the output, and so replaces some elements and
  /// leaves the others. It holds the output's earlier elements, and each part starts from
  /// unset_element(). An element is combined over the parts that stored it, and keeps its earlier
  /// value if none did.
  Reduction(Role role, TensorType type, SourcePtr before = nullptr)
      : role_(role), type_(std::move(type)), before_(std::move(before)) {}

  /// Whether the dtype has room for a value that no kernel can be expected to store.
  static bool can_be_unset(DType dtype) { return size_of(dtype) >= 4; }
  /// Returns the value that marks an element as not stored. In a float dtype it is a NaN that no
  /// arithmetic produces.
  static std::span<const std::byte> unset_element(DType dtype);

  /// Adds one part's result. Any thread may call this.
  void add(const Source& part);
  /// Combines the parts of all the ranks, and gives each rank the same bytes.
  SourcePtr result(const Cluster& cluster);

 private:
  /// The running totals, as elements of the widest dtype of the output's class, in 8-byte words.
  /// They are empty until a part is added.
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
