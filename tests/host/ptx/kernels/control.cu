#include <cooperative_groups.h>

#include <cassert>
#include <cstdio>
#include <cstdlib>

__device__ __noinline__ int depth_of(int n, volatile int* out) {
  if (n == 0) return 0;
  const int below = depth_of(n - 1, out);
  *out = below;
  return below + 1;
}

__device__ int* kept;

extern "C" {

__global__ void recurse(int* out, int n) { *out = depth_of(n, out); }

__global__ void print_all(int value, double real, const char* text) {
  printf("%d|%5u|%-4x|%03hd|%lld|%c|%.2f|%10.3e|%s|%.2s|%*d|100%%\n", -value, value, 255, value,
         -(1LL << 40), 'k', real, real, text, text, 4, value);
}

__global__ void print_threads() {
  if (threadIdx.x % 32 == 1) printf("<%d>", threadIdx.x);
}

__global__ void insist(int limit) { assert(threadIdx.x < limit); }

__global__ void allocate(size_t bytes, int* out) {
  kept = static_cast<int*>(malloc(bytes));
  *out = kept != nullptr;
  if (kept != nullptr) kept[3] = 42;
}

__global__ void read_kept(int* out, int index) { *out = kept[index]; }

__global__ void release() { free(kept); }

__global__ void count_under_lock(int* lock, volatile int* total) {
  while (atomicCAS(lock, 0, 1) != 0) {
  }
  *total = *total + 1;
  __threadfence();
  atomicExch(lock, 0);
}

__global__ void wait_for_later_lane(int* out) {
  __shared__ volatile int turn;
  if (threadIdx.x == 0) turn = blockDim.x - 1;
  __syncthreads();
  while (turn != threadIdx.x) {
  }
  out[threadIdx.x] = atomicAdd(&out[blockDim.x], 1);
  turn = threadIdx.x - 1;
}

__global__ void rotate_through_grid(int* data, int* out) {
  const auto grid = cooperative_groups::this_grid();
  data[grid.thread_rank()] = grid.thread_rank();
  grid.sync();
  out[grid.thread_rank()] = data[(grid.thread_rank() + blockDim.x) % grid.num_threads()];
}

__global__ void sync_two_warps(int* out) {
  const auto tile =
      cooperative_groups::tiled_partition<64>(cooperative_groups::this_thread_block());
  __shared__ int values[128];
  values[threadIdx.x] = threadIdx.x;
  tile.sync();
  out[threadIdx.x] = values[threadIdx.x ^ 32];
}

__global__ void fault_while_others_wait(volatile int* flag) {
  if (blockIdx.x == 1) flag[100] = 1;
  while (*flag == 0) {
  }
}

__global__ void fault_from_block(int* out, int first) {
  if (blockIdx.x >= first) out[blockIdx.x] = 1;
}

__global__ void shuffle_past_barrier(int* out) {
  if (threadIdx.x < 16) out[threadIdx.x] = __shfl_xor_sync(~0U, threadIdx.x, 16);
  __syncthreads();
  out[threadIdx.x] += 1;
}

__global__ void fetch(cudaTextureObject_t texture, float* out) {
  *out = tex1Dfetch<float>(texture, 0);
}
}
