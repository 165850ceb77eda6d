#pragma once

#include <algorithm>
#include <cmath>
#include <kerndock/plugin.hpp>
#include <limits>

namespace image {

/// The extents of a picture: height x width, or height x width x channels.
struct Picture {
  int64_t height;
  int64_t channels;
  int64_t row_size;  // width times channels

  template <class T>
  static Picture of(kerndock::In<T> x) {
    const int64_t channels = x.rank() == 3 ? x.shape(2) : 1;
    return {x.shape(0), channels, x.shape(1) * channels};
  }

  /// The start of the nearest row that exists.
  __host__ __device__ int64_t row_start(int64_t row) const {
    return std::clamp<int64_t>(row, 0, height - 1) * row_size;
  }

  /// The same channel, `pixels` further along a row but not beyond it.
  __host__ __device__ int64_t beside(int64_t column, int64_t channel, int64_t pixels) const {
    return std::clamp(column + pixels * channels, channel, row_size - channels + channel);
  }
};

/// Rounds and saturates for uint8 and uint16. No filter gives a negative value for those.
template <class T>
__host__ __device__ T to_sample(float value) {
  if constexpr (std::is_unsigned_v<T>) {
    constexpr float white = std::numeric_limits<T>::max();
    return static_cast<T>(std::rint(std::fmin(value, white)));
  } else {
    return value;
  }
}

/// Sets each sample to `filter(row, column)`, where a column counts samples, not pixels. The grid
/// is one-dimensional, as its other axes end at 65,535 blocks.
template <class Filter, class T>
__global__ void filter_kernel(const __grid_constant__ Filter filter, Picture picture, T* out) {
  const int64_t size = picture.height * picture.row_size;
  const int64_t stride = gridDim.x * int64_t{blockDim.x};
  for (int64_t i = blockIdx.x * int64_t{blockDim.x} + threadIdx.x; i < size; i += stride) {
    out[i] = to_sample<T>(filter(i / picture.row_size, i % picture.row_size));
  }
}

template <class Filter, class T>
void on_device(kerndock::Call& call, const Filter& filter, Picture picture, T* out) {
  const auto [grid, block] = call.launch_for_loop(picture.height * picture.row_size);
  filter_kernel<<<grid, block, 0, call.stream()>>>(filter, picture, out);
}

template <class Filter, class T>
void on_host(const Filter& filter, Picture picture, T* out) {
  for (int64_t row = 0; row < picture.height; ++row) {
    for (int64_t column = 0; column < picture.row_size; ++column) {
      *out++ = to_sample<T>(filter(row, column));
    }
  }
}

}  // namespace image
