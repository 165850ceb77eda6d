#include "core/strides.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <span>

#include "core/error.hpp"
#include "core/wide.hpp"

namespace kerndock {
namespace {

/// A stride in bytes, and the least and the greatest number of times that it may be taken.
struct Term {
  int64_t stride = 0;
  int64_t least = 0;
  int64_t most = 0;
};

/// Searches for multiples of the terms' strides that add up to a distance. The terms are sorted
/// with the largest stride first, so that the rest leave few choices for each.
class DistanceSearch {
 public:
  bool reaches(std::span<const Term> terms, int64_t distance) {
    if (terms.empty()) return distance == 0;
    int64_t rest_least = 0;
    int64_t rest_most = 0;
    for (const Term& term : terms.subspan(1)) {
      rest_least += term.least * term.stride;
      rest_most += term.most * term.stride;
    }
    // The division rounds towards zero, so these bounds may be too wide by one.
    const Term& term = terms[0];
    const int64_t first = std::max(term.least, (distance - rest_most) / term.stride);
    const int64_t last = std::min(term.most, (distance - rest_least) / term.stride);
    for (int64_t times = first; times <= last; ++times) {
      if (--steps_left_ <= 0 || reaches(terms.subspan(1), distance - times * term.stride)) {
        return true;
      }
    }
    return false;
  }

 private:
  int steps_left_ = 100'000;
};

void copy_along(size_t axis, const StridedArray& from, const std::byte* source,
                const StridedArray& to, std::byte* target) {
  const Shape& shape = from.type.shape;
  const auto size = static_cast<int64_t>(size_of(from.type.dtype));
  if (axis == shape.size()) {
    std::memcpy(target, source, size);
  } else if (axis + 1 == shape.size() && from.strides[axis] == 1 && to.strides[axis] == 1) {
    std::memcpy(target, source, size * shape[axis]);
  } else {
    for (int64_t index = 0; index < shape[axis]; ++index) {
      copy_along(axis + 1, from, source + index * from.strides[axis] * size, to,
                 target + index * to.strides[axis] * size);
    }
  }
}

}  // namespace

ByteSpan byte_span_of(const TensorType& type, const Shape& strides) {
  constexpr int64_t farthest = int64_t{1} << 56;
  const size_t size = size_of(type.dtype);
  ByteSpan span{.bytes = size};
  for (size_t axis = 0; axis < strides.size(); ++axis) {
    int64_t reach = 0;
    if (product_overflows(strides[axis], type.shape[axis] - 1, reach) || reach > farthest / 16 ||
        reach < -farthest / 16) {
      throw input_error("its strides {} reach beyond any memory", to_string(strides));
    }
    span.bytes += std::abs(reach) * size;
    if (reach < 0) span.before += -reach * size;
  }
  return span;
}

bool may_overlap_itself(const Shape& shape, const Shape& strides) {
  std::vector<Axis> axes = joined_axes(shape, strides);
  for (Axis& axis : axes) axis.stride = std::abs(axis.stride);
  std::ranges::sort(axes, {}, &Axis::stride);
  int64_t reach = 0;
  for (const Axis& axis : axes) {
    if (axis.extent > 1 && axis.stride <= reach) return true;
    reach += axis.stride * (axis.extent - 1);
  }
  return false;
}

bool may_share_bytes(const StridedArray& first, const StridedArray& second) {
  // A shared byte is a way to go from the first array's start to the second's: forwards along the
  // axes of the first and within an element, and backwards in the same way along the second.
  std::map<int64_t, Term, std::greater<>> by_stride;
  const auto add = [&](int64_t stride, int64_t extent) {
    if (stride == 0 || extent == 1) return;
    Term& term = by_stride[std::abs(stride)];
    term.stride = std::abs(stride);
    (stride > 0 ? term.most : term.least) += stride > 0 ? extent - 1 : 1 - extent;
  };
  for (const auto& [array, direction] : {std::pair(&first, 1), std::pair(&second, -1)}) {
    const auto size = static_cast<int64_t>(size_of(array->type.dtype));
    add(direction, size);
    for (const Axis& axis : joined_axes(array->type.shape, array->strides)) {
      if (axis.extent > 1) add(direction * axis.stride * size, axis.extent);
    }
  }
  std::vector<Term> terms;
  terms.reserve(by_stride.size());
  for (const auto& [stride, term] : by_stride) terms.push_back(term);
  return DistanceSearch().reaches(
      terms, reinterpret_cast<intptr_t>(second.data) - reinterpret_cast<intptr_t>(first.data));
}

std::vector<Axis> joined_axes(const Shape& shape, const Shape& strides) {
  std::vector<Axis> axes;
  for (size_t axis = shape.size(); axis-- > 0;) {
    if (shape[axis] == 1) continue;
    if (!axes.empty() && strides[axis] == axes.back().stride * axes.back().extent) {
      axes.back().extent *= shape[axis];
    } else {
      axes.push_back({shape[axis], strides[axis]});
    }
  }
  if (axes.empty()) axes.emplace_back();
  return axes;
}

void copy_elements(const StridedArray& from, const StridedArray& to) {
  copy_along(0, from, from.data, to, to.data);
}

}  // namespace kerndock
