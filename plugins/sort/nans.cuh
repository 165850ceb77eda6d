/// A radix sort puts NaNs whose sign bit is set first, and x86 makes its NaNs so. NumPy has all
/// NaNs last.
#pragma once

#include <algorithm>

#include "radix.hpp"

namespace sort {

template <class Key>
__global__ void count_leading_nans(const Key* keys, int64_t count, int64_t* nans) {
  int64_t low = 0;
  int64_t high = isnan(keys[0]) ? count : 0;
  while (low < high) {
    const int64_t middle = low + (high - low) / 2;
    if (isnan(keys[middle]) && signbit(keys[middle])) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  *nans = low;
}

template <class T>
__device__ void reverse(T* items, int64_t count) {
  const int64_t stride = gridDim.x * int64_t{blockDim.x};
#pragma unroll 1
  for (int64_t i = blockIdx.x * int64_t{blockDim.x} + threadIdx.x; i < count / 2; i += stride) {
    const T held = items[i];
    items[i] = items[count - 1 - i];
    items[count - 1 - i] = held;
  }
}

/// Reversing the two parts and then the whole trades the parts' places, with no second buffer.
template <class T>
__global__ void trade_places(T* items, int64_t count, const int64_t* first_part, bool whole) {
  if (*first_part == 0) return;
  const int64_t cut = whole ? count : *first_part;
  reverse(items, cut);
  reverse(items + cut, count - cut);
}

/// Moves the NaNs at the start of sorted keys to the end, and their values with them.
template <class Key, class... Values>
void move_nans_last(kerndock::Call& call, int64_t count, Key* keys, Values*... values) {
  if constexpr (std::is_floating_point_v<Key>) {
    constexpr unsigned threads = 256;
    const auto blocks = static_cast<unsigned>(std::min<int64_t>(count / (8 * threads) + 1, 1024));
    auto* nans = call.scratch<int64_t>(1);
    count_leading_nans<<<1, 1, 0, call.stream()>>>(keys, count, nans);
    const auto rotate = [&](auto* items) {
      trade_places<<<blocks, threads, 0, call.stream()>>>(items, count, nans, false);
      trade_places<<<blocks, threads, 0, call.stream()>>>(items, count, nans, true);
    };
    rotate(reinterpret_cast<Word<Key>*>(keys));
    (rotate(values), ...);
  }
}

}  // namespace sort
