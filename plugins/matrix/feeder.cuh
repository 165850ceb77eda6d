#pragma once

#include "tiling.cuh"

namespace matrix {

/// A thread's share of the way from global memory to a Stage. Beyond the last row or column it
/// reads that one again, which spares the main loop any test; those sums are never stored.
template <class T, class Tile, bool Aligned>
class Feeder {
 public:
  __device__ Feeder(const Product<T>& product, int64_t top, int64_t left)
      : b_pitch_(product.columns) {
#pragma unroll
    for (int pass = 0; pass < a_passes; ++pass) {
      a_[pass] = product.a + min(top + a_row(pass), product.rows - 1) * product.depth + a_k(0);
    }
    const int64_t column = min(left + 4 * b_quad(), product.columns - (Aligned ? 4 : 1));
    b_ = product.b + b_k(0) * b_pitch_ + column;
    b_count_ = Aligned ? 4 : static_cast<int>(min(product.columns - column, int64_t{4}));
  }

  /// Takes the next `depth` terms into registers, and zeros for the rest of a tile.
  template <bool Whole>
  __device__ void fetch(int depth = Tile::depth) {
#pragma unroll
    for (int pass = 0; pass < a_passes; ++pass) {
#pragma unroll
      for (int slab = 0; slab < a_slabs; ++slab) {
        a_held_[pass][slab] =
            load_quad<Aligned>(a_[pass] + 8 * slab, Whole ? 4 : depth - a_k(slab));
      }
      a_[pass] += depth;
    }
#pragma unroll
    for (int pass = 0; pass < b_passes; ++pass) {
      b_held_[pass] = load_quad<Aligned>(b_ + pass * b_rows_a_pass * b_pitch_,
                                         Whole || b_k(pass) < depth ? b_count_ : 0);
    }
    b_ += depth * b_pitch_;
  }

  __device__ void put(Stage<T, Tile>& stage) const {
#pragma unroll
    for (int pass = 0; pass < a_passes; ++pass) {
#pragma unroll
      for (int k = 0; k < 4 * a_slabs; ++k) {
        reinterpret_cast<T*>(stage.a[a_k(k / 4) + k % 4])[a_row(pass)] =
            a_held_[pass][k / 4].items[k % 4];
      }
    }
#pragma unroll
    for (int pass = 0; pass < b_passes; ++pass) stage.b[b_k(pass)][b_quad()] = b_held_[pass];
  }

 private:
  static constexpr int a_passes = Tile::rows * 2 / Tile::threads;
  static constexpr int a_slabs = Tile::depth / 8;
  static constexpr int b_rows_a_pass = Tile::threads * 4 / Tile::columns;
  static constexpr int b_passes = Tile::depth / b_rows_a_pass;

  static __device__ int a_row(int pass) { return threadIdx.x / 2 + pass * (Tile::threads / 2); }
  static __device__ int a_k(int slab) { return threadIdx.x % 2 * 4 + slab * 8; }
  static __device__ int b_k(int pass) {
    return threadIdx.x / (Tile::columns / 4) + pass * b_rows_a_pass;
  }
  static __device__ int b_quad() { return threadIdx.x % (Tile::columns / 4); }

  const T* a_[a_passes];
  const T* b_;
  int64_t b_pitch_;
  int b_count_;
  Quad<T> a_held_[a_passes][a_slabs];
  Quad<T> b_held_[b_passes];
};

}  // namespace matrix
