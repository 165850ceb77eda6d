#pragma once

#include <cstddef>

#include "core/tensor.hpp"

// Arrays whose elements lie at any regular distances, such as transposed and sliced views. Strides
// count elements, and may be negative or zero.
namespace kerndock {

/// An array's place in memory.
struct StridedArray {
  /// The element whose indexes are all zero.
  std::byte* data = nullptr;
  const TensorType& type;
  const Shape& strides;
};

/// The addresses that an array spans: `bytes` of them, starting `before` its first element.
struct ByteSpan {
  size_t before = 0;
  size_t bytes = 0;
};

/// Refuses strides that reach further than an address can. The array must not be empty.
ByteSpan byte_span_of(const TensorType& type, const Shape& strides);

/// Whether two of an array's indexes may lead to one element, as in a broadcast view.
bool may_overlap_itself(const Shape& shape, const Shape& strides);

/// Whether two arrays share a byte. Interleaved ones, such as two columns of a matrix, do not. If a
/// short search cannot tell, the answer is true.
bool may_share_bytes(const StridedArray& first, const StridedArray& second);

/// One axis of a walk over an array.
struct Axis {
  int64_t extent = 1;
  int64_t stride = 0;
};

/// Returns the axes of an array with the innermost first, joining those that follow on from each
/// other. There is at least one.
std::vector<Axis> joined_axes(const Shape& shape, const Shape& strides);

/// Copies between two arrays of one type in host memory.
void copy_elements(const StridedArray& from, const StridedArray& to);

}  // namespace kerndock
