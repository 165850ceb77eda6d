#pragma once

#include <cstdint>
#include <kerndock/call.hpp>

namespace matrix {

/// Turns one tile of Rows x Columns through shared memory, so that both reads and writes run along
/// rows. Blocks go down x, as writing in order gains more than reading in order.
template <class Word, int Rows, int Columns, int Threads>
__global__ void __launch_bounds__(Threads)
    transpose_kernel(const Word* __restrict__ x, Word* __restrict__ out, int64_t rows,
                     int64_t columns) {
  __shared__ Word tile[Rows][Columns + 1];
  const auto down = static_cast<unsigned>(kerndock::ceil_div<int64_t>(rows, Rows));
  const int64_t top = int64_t{blockIdx.x % down} * Rows;
  const int64_t left = int64_t{blockIdx.x / down} * Columns;
  const auto height = static_cast<int>(min(rows - top, int64_t{Rows}));
  const auto width = static_cast<int>(min(columns - left, int64_t{Columns}));
  constexpr int passes = Rows * Columns / Threads;

  int row = threadIdx.x / Columns;
  int column = threadIdx.x % Columns;
  x += (top + row) * columns + left + column;
  Word held[passes]{};
#pragma unroll
  for (int pass = 0; pass < passes; ++pass) {
    const int further = pass * (Threads / Columns);
    if (row + further < height && column < width) held[pass] = x[further * columns];
  }
#pragma unroll
  for (int pass = 0; pass < passes; ++pass)
    tile[row + pass * (Threads / Columns)][column] = held[pass];
  __syncthreads();

  row = threadIdx.x % Rows;
  column = threadIdx.x / Rows;
  out += (left + column) * rows + top + row;
#pragma unroll
  for (int pass = 0; pass < passes; ++pass) {
    const int further = pass * (Threads / Rows);
    if (row < height && column + further < width) out[further * rows] = tile[row][column + further];
  }
}

}  // namespace matrix
