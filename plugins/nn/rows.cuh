/// What kernels need that give each row of a tensor to one block.
#pragma once

#include <algorithm>
#include <kerndock/plugin.hpp>
#include <numeric>
#include <type_traits>

namespace nn {

/// The type in which a dtype's sums are kept.
template <class T>
using Wide = std::conditional_t<std::is_same_v<T, double>, double, float>;

template <class T>
double to_double(T value) {
  return Wide<T>(value);
}

/// Adjacent elements that one instruction loads or stores.
template <class T, int Width>
struct alignas(sizeof(T) * Width) Pack {
  T items[Width];
};

/// The width of a pack of 16 bytes, which is what the memory's full speed takes.
template <class T>
constexpr int full_width = 16 / sizeof(T);

/// A thread keeps this many packs of its row in registers between the passes over it, so that the
/// row is read once. Only the rest of a row that is longer than a block can keep is read again.
constexpr int kept_packs = 4;
constexpr int warp_size = 32;
constexpr int largest_block = 1024;

/// Where the rows along a tensor's last axis lie.
template <class T>
struct Rows {
  T* data;
  kerndock::Layout starts;
  /// The distance between the elements of a row.
  int64_t step;
  /// Every row starts at a multiple of this many elements from the first.
  int64_t common_divisor;

  /// With no data, it stands for an absent tensor.
  Rows(T* first, kerndock::Extents shape, kerndock::Extents strides)
      : data(first),
        starts(shape.first(shape.size() - 1), strides.first(shape.size() - 1)),
        step(strides.back()),
        common_divisor(0) {
    for (size_t axis = 0; axis + 1 < shape.size(); ++axis) {
      if (shape[axis] > 1) common_divisor = std::gcd(common_divisor, strides[axis]);
    }
  }

  __host__ __device__ T* row(int64_t index) const { return data + starts.offset(index); }

  bool holds_packs(int width) const {
    const bool is_aligned = reinterpret_cast<uintptr_t>(data) % (sizeof(T) * width) == 0;
    return data == nullptr || (is_aligned && step == 1 && common_divisor % width == 0);
  }
};

template <class T>
Rows<const T> rows_of(const kerndock::Strided<kerndock::In<T>>& tensor) {
  return {tensor.data(), tensor.shape(), tensor.strides()};
}

template <class T>
bool is_aligned(const T* address, int width) {
  return reinterpret_cast<uintptr_t>(address) % (sizeof(T) * width) == 0;
}

/// Loads the pack number `pack` of a row. Only packs of one element may have a step other than 1.
template <int Width, class T>
__device__ Pack<T, Width> load(const T* row, int64_t pack, int64_t step = 1) {
  return reinterpret_cast<const Pack<T, Width>*>(row)[Width == 1 ? pack * step : pack];
}

template <class T, int Width>
__device__ void store(T* row, int64_t pack, const Pack<T, Width>& values) {
  reinterpret_cast<Pack<T, Width>*>(row)[pack] = values;
}

/// load_streaming() and store_streaming() mark a pack of 16 bytes as the first to be evicted from
/// the caches. RMSNorm gains up to 2% by using both, and loses by using only one.
template <int Width, class T>
__device__ Pack<T, Width> load_streaming(const T* row, int64_t pack, int64_t step) {
  if constexpr (Width == full_width<T>) {
    const uint4 bits = __ldcs(reinterpret_cast<const uint4*>(row) + pack);
    Pack<T, Width> values;
    memcpy(&values, &bits, sizeof bits);
    return values;
  } else {
    return load<Width>(row, pack, step);
  }
}

template <class T, int Width>
__device__ void store_streaming(T* row, int64_t pack, const Pack<T, Width>& values) {
  if constexpr (Width == full_width<T>) {
    uint4 bits;
    memcpy(&bits, &values, sizeof bits);
    // This is __stcs, which Clang's headers lack.
    asm("st.global.cs.v4.u32 [%0], {%1, %2, %3, %4};"
        :
        : "l"(reinterpret_cast<uint4*>(row) + pack), "r"(bits.x), "r"(bits.y), "r"(bits.z),
          "r"(bits.w)
        : "memory");
  } else {
    store(row, pack, values);
  }
}

struct Sum {
  template <class Number>
  __device__ Number operator()(Number a, Number b) const {
    return a + b;
  }
};

struct Max {
  template <class Number>
  __device__ Number operator()(Number a, Number b) const {
    return fmax(a, b);
  }
};

/// Combines a value of each thread, and gives every thread the result. A kernel that does so twice
/// needs `partials` for each, since a warp may be ahead of one that still reads them.
template <class Number, class Combine>
__device__ Number combine_in_block(Number value, Combine combine, Number* partials) {
  for (int distance = warp_size / 2; distance > 0; distance /= 2) {
    value = combine(value, __shfl_xor_sync(~0U, value, distance));
  }
  if (threadIdx.x % warp_size == 0) partials[threadIdx.x / warp_size] = value;
  __syncthreads();
  value = partials[0];
#pragma unroll 4
  for (unsigned warp = 1; warp < blockDim.x / warp_size; ++warp) {
    value = combine(value, partials[warp]);
  }
  return value;
}

/// Returns a launch with a block for each row, which has whole warps and can keep `packs`.
inline kerndock::Launch launch_for_rows(kerndock::Call& call, int64_t rows, int64_t packs) {
  const int64_t warps = kerndock::ceil_div<int64_t>(packs, int64_t{kept_packs} * warp_size);
  const dim3 block = call.block(std::clamp<int64_t>(warps * warp_size, warp_size, largest_block));
  if (block.x % warp_size != 0 || block.y * block.z != 1) {
    throw std::invalid_argument("the block must have one axis, and be a multiple of 32");
  }
  if (rows > INT32_MAX) throw std::invalid_argument("there may be at most 2^31 - 1 rows");
  return {static_cast<unsigned>(rows), block};
}

}  // namespace nn
