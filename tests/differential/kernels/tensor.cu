#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <mma.h>

#include "row.cuh"

namespace wmma = nvcuda::wmma;

namespace {

constexpr int depth = 32;

/// One warp computes 2 * (1 + A * B) in two steps. The elements are small integers, so every order
/// of summation gives the same bits.
template <int M, int N, class Element, class Sum, class LayoutA, class LayoutB>
__device__ void multiply(Row row, Element* a, Element* b, wmma::layout_t layout) {
  __shared__ alignas(32) Sum product[M * N];
  uint32_t state = row.get(0) + Row::index();
  const auto small = [&] {
    state = state * 1664525 + 1013904223;
    return static_cast<Element>(static_cast<float>(state >> 29) - 3);
  };
  for (uint32_t i = threadIdx.x; i < M * depth; i += 32) a[i] = small();
  for (uint32_t i = threadIdx.x; i < N * depth; i += 32) b[i] = small();
  __syncthreads();

  wmma::fragment<wmma::matrix_a, M, N, 16, Element, LayoutA> left;
  wmma::fragment<wmma::matrix_b, M, N, 16, Element, LayoutB> right;
  wmma::fragment<wmma::accumulator, M, N, 16, Sum> sum;
  wmma::fill_fragment(sum, static_cast<Sum>(1.0F));
  constexpr bool a_by_rows = __is_same(LayoutA, wmma::row_major);
  constexpr bool b_by_rows = __is_same(LayoutB, wmma::row_major);
  for (int k = 0; k < depth; k += 16) {
    wmma::load_matrix_sync(left, a + (a_by_rows ? k : k * M), a_by_rows ? depth : M);
    wmma::load_matrix_sync(right, b + (b_by_rows ? k * N : k), b_by_rows ? N : depth);
    wmma::mma_sync(sum, left, right, sum);
  }
  for (Sum& element : sum.x) element = element + element;
  wmma::store_matrix_sync(product, sum, layout == wmma::mem_row_major ? N : M, layout);
  __syncthreads();
  for (uint32_t i = threadIdx.x; i < M * N; i += 32) {
    row.put(static_cast<int32_t>(static_cast<float>(product[i])));
  }
}

}  // namespace

KERNEL(wmma_half_into_float) {
  __shared__ alignas(32) __half tiles[2][16 * depth];
  multiply<16, 16, __half, float, wmma::row_major, wmma::col_major>({operands, results}, tiles[0],
                                                                    tiles[1], wmma::mem_row_major);
}

KERNEL(wmma_half_into_half) {
  __half* tiles = reinterpret_cast<__half*>(scratch) + blockIdx.x * 2048;
  multiply<32, 8, __half, __half, wmma::col_major, wmma::row_major>(
      {operands, results}, tiles, tiles + 1024, wmma::mem_col_major);
}

KERNEL(wmma_bfloat16) {
  __shared__ alignas(32) __nv_bfloat16 tiles[2][32 * depth];
  multiply<8, 32, __nv_bfloat16, float, wmma::row_major, wmma::row_major>(
      {operands, results}, tiles[0], tiles[1], wmma::mem_col_major);
}
