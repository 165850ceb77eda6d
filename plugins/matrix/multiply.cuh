/// A tiled matrix product. Every element is summed with fma in the order of k, so all tilings give
/// the same bits.
#pragma once

#include "feeder.cuh"

namespace matrix {

/// A thread's part of a block's product.
template <class T, class Tile>
class Sums {
 public:
  /// Reads the factors of the term `k`, while those of the one before are still in use.
  __device__ void read(const Stage<T, Tile>& stage, int k) {
#pragma unroll
    for (int i = 0; i < row_quads; ++i) a_[k % 2][i] = stage.a[k][row_quad(i)];
#pragma unroll
    for (int j = 0; j < column_quads; ++j) b_[k % 2][j] = stage.b[k][column_quad(j)];
  }

  __device__ void add(int k) {
#pragma unroll
    for (int i = 0; i < Tile::thread_rows; ++i) {
#pragma unroll
      for (int step = 0; step < Tile::thread_columns; ++step) {
        // Going back and forth, each fma shares an operand with the one before.
        const int j = i % 2 == 0 ? step : Tile::thread_columns - 1 - step;
        T& sum = sums_[i][j / 4].items[j % 4];
        sum = fma(a_[k % 2][i / 4].items[i % 4], b_[k % 2][j / 4].items[j % 4], sum);
      }
    }
  }

  template <bool Aligned>
  __device__ void store(const Product<T>& product, int64_t top, int64_t left) const {
#pragma unroll
    for (int i = 0; i < Tile::thread_rows; ++i) {
      const int64_t row = top + 4 * row_quad(i / 4) + i % 4;
      if (row >= product.rows) continue;
#pragma unroll
      for (int j = 0; j < column_quads; ++j) {
        const int64_t column = left + 4 * column_quad(j);
        store_quad<Aligned>(product.out + row * product.columns + column, sums_[i][j],
                            product.columns - column);
      }
    }
  }

 private:
  static constexpr int row_quads = Tile::thread_rows / 4;
  static constexpr int column_quads = Tile::thread_columns / 4;
  static constexpr int warps_across = Tile::columns / Tile::warp_columns;

  static __device__ int row_quad(int i) {
    return threadIdx.x / 32 / warps_across * (Tile::warp_rows / 4) + i * Tile::lane_rows +
           lane_row();
  }
  static __device__ int column_quad(int j) {
    return threadIdx.x / 32 % warps_across * (Tile::warp_columns / 4) + j * Tile::lane_columns +
           lane_column();
  }
  static __device__ int lane_row() {
    return threadIdx.x % 32 / (2 * Tile::lane_columns) * 2 + threadIdx.x % 2;
  }
  static __device__ int lane_column() { return threadIdx.x / 2 % Tile::lane_columns; }

  Quad<T> a_[2][row_quads];
  Quad<T> b_[2][column_quads];
  Quad<T> sums_[Tile::thread_rows][column_quads]{};
};

template <class T, class Tile, bool Aligned>
__global__ void __launch_bounds__(Tile::threads, Tile::resident_blocks)
    multiply_kernel(Product<T> product) {
  __shared__ Stage<T, Tile> stages[2];
  const auto across =
      static_cast<unsigned>(kerndock::ceil_div<int64_t>(product.columns, Tile::columns));
  const int64_t top = int64_t{blockIdx.x / across} * Tile::rows;
  const int64_t left = int64_t{blockIdx.x % across} * Tile::columns;
  Feeder<T, Tile, Aligned> feeder(product, top, left);
  Sums<T, Tile> sums;

  // The partial tile goes first, so that all others are whole.
  const int64_t whole_tiles = (product.depth - 1) / Tile::depth;
  feeder.template fetch<false>(static_cast<int>(product.depth - whole_tiles * Tile::depth));
  feeder.put(stages[0]);
  __syncthreads();
  sums.read(stages[0], 0);

  int current = 0;
#pragma unroll 1
  for (int64_t left_over = whole_tiles; left_over >= 0; --left_over) {
    if (left_over > 0) feeder.template fetch<true>();
#pragma unroll
    for (int k = 0; k < Tile::depth; ++k) {
      if (k == Tile::depth - 1) {
        current ^= 1;
        feeder.put(stages[current]);
        __syncthreads();
      }
      sums.read(stages[current], (k + 1) % Tile::depth);
      sums.add(k);
    }
  }
  sums.template store<Aligned>(product, top, left);
}

}  // namespace matrix
