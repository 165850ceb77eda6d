/// The CUB algorithms behind the ops. Each is compiled for few types, and dtypes with the same bits
/// share one.
#pragma once

#include <cstdint>
#include <kerndock/call.hpp>
#include <type_traits>

namespace reduce {

/// float32 is summed in float64, so that the order of the additions does not show in the result.
template <class Result>
using Accumulator = std::conditional_t<std::is_floating_point_v<Result>, double, Result>;

/// The lesser or the greater of two values; NaN if either is.
struct Extreme {
  bool greatest;

  template <class T>
  __host__ __device__ T operator()(T a, T b) const {
    const bool is_nan = a != a;  // NOLINT(misc-redundant-expression)
    return is_nan || (greatest ? a >= b : a <= b) ? a : b;
  }
};

template <class T, class Result>
void cub_sum(kerndock::Call& call, const T* x, int64_t count, Result* out);

template <class T, class Result>
void cub_scan(kerndock::Call& call, const T* x, int64_t count, Result* out);

template <class T>
void cub_extreme(kerndock::Call& call, const T* x, int64_t count, Extreme pick, T start, T* out);

template <class Word>
void cub_select(kerndock::Call& call, const Word* x, const uint8_t* mask, int64_t count, Word* out,
                int64_t* selected);

}  // namespace reduce
