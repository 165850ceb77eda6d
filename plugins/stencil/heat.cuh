#pragma once

#include <cmath>
#include <cstdint>
#include <kerndock/call.hpp>

namespace stencil {

/// Written with fma, in one order, so that every device gives the same bits after any number of
/// steps.
template <class T>
__host__ __device__ T heated(T alpha, T centre, T north, T south, T west, T east) {
  return std::fma(alpha, std::fma(T{-4}, centre, (north + south) + (west + east)), centre);
}

template <class T, int Width>
struct alignas(sizeof(T) * Width) Pack {
  T items[Width];
};

/// A thread takes patches of Height x Width points. `columns` is a multiple of Width.
template <class T, int Width, int Height>
__global__ void heat_kernel(const T* __restrict__ x, T* __restrict__ out, int64_t rows,
                            int64_t columns, T alpha) {
  using Row = Pack<T, Width>;
  const int64_t across = columns / Width;
  const int64_t patches = kerndock::ceil_div<int64_t>(rows, Height) * across;
  const int64_t stride = gridDim.x * int64_t{blockDim.x};
#pragma unroll 1
  for (int64_t patch = blockIdx.x * int64_t{blockDim.x} + threadIdx.x; patch < patches;
       patch += stride) {
    const int64_t top = patch / across * Height;
    const int64_t left = patch % across * Width;
    const bool at_west = left == 0;
    const bool at_east = left + Width == columns;

    // All loads come before any use. Those beyond the grid are clamped, and feed only its border.
    Row held[Height + 2];
    T west[Height];
    T east[Height];
#pragma unroll
    for (int line = 0; line < Height + 2; ++line) {
      const T* start = x + min(max(top + line - 1, int64_t{0}), rows - 1) * columns + left;
      held[line] = *reinterpret_cast<const Row*>(start);
      if (line == 0 || line > Height) continue;
      west[line - 1] = start[at_west ? 0 : -1];
      east[line - 1] = start[at_east ? 0 : Width];
    }

#pragma unroll
    for (int line = 0; line < Height; ++line) {
      const int64_t row = top + line;
      const T* centre = held[line + 1].items;
      Row result;
#pragma unroll
      for (int i = 0; i < Width; ++i) {
        const bool border =
            row == 0 || row == rows - 1 || (i == 0 && at_west) || (i == Width - 1 && at_east);
        const T value = heated(alpha, centre[i], held[line].items[i], held[line + 2].items[i],
                               i == 0 ? west[line] : centre[i - 1],
                               i == Width - 1 ? east[line] : centre[i + 1]);
        result.items[i] = border ? centre[i] : value;
      }
      if (row < rows) *reinterpret_cast<Row*>(out + row * columns + left) = result;
    }
  }
}

}  // namespace stencil
