#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "core/tensor.hpp"

namespace kerndock {

/// An array that is read piece by piece: a file, a fill, or a buffer on a device. Transfers, checks
/// and outputs all take one, so none of them needs a whole array in host memory.
class Source {
 public:
  explicit Source(TensorType type) : type_(std::move(type)) {}
  virtual ~Source() = default;
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;

  const TensorType& type() const { return type_; }

  /// Writes `count` elements, from flat index `first` on, to `to`, which is aligned for them.
  /// Several threads may call this at once.
  virtual void read(size_t first, size_t count, void* to) const = 0;

 private:
  TensorType type_;
};

using SourcePtr = std::shared_ptr<const Source>;

/// The size of the pieces in which sources are read. It is large enough for DMA at full speed, and
/// small enough that each thread can have a piece of pinned memory.
inline constexpr size_t piece_bytes = size_t{2} << 20;

/// Makes a source of an array in memory. `bytes` must have the size that `type` implies.
SourcePtr memory_source(TensorType type, std::vector<std::byte> bytes);

/// Views `source` as another dtype, and under another shape with as many elements. The elements are
/// converted as they are read.
SourcePtr recast(SourcePtr source, TensorType type);

/// Views the elements of `source` from `first` on, as many as `shape` takes.
SourcePtr slice(SourcePtr source, size_t first, Shape shape);

}  // namespace kerndock
