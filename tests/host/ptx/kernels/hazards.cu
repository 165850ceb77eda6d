// Kernels for the sanitizer. A comment marks the line at which a test expects a finding.

#include <cuda_pipeline.h>

#include <cstdint>

__device__ __noinline__ int count_down(int from) {
  int steps = 0;
  for (int left = from & 7; left > 0; left = left * 3 / 4) ++steps;
  return steps;
}

__device__ __noinline__ int fill_rows(int* column, int rows) {
#pragma unroll 1
  for (int row = 0; row < rows; ++row) column[32 * row] = 7;
  return 3 * rows;
}

extern "C" {

/// Only in the third pass does an unwritten value decide how many rows are filled.
__global__ void fill_by_unwritten(int* out, int passes) {
  __shared__ int values[3];
  __shared__ volatile int results[32];
  if (threadIdx.x < 2) values[threadIdx.x] = 1;
  __syncthreads();
  for (int pass = 0; pass < passes; ++pass) {
    results[threadIdx.x] = fill_rows(out + threadIdx.x, (values[pass] & 1) + passes);
  }
}

__global__ void call_on_unwritten(int* out, unsigned kept) {
  __shared__ int values[32];
  if (threadIdx.x < 16) values[threadIdx.x] = 1;
  __syncthreads();
  const int steps = count_down(values[threadIdx.x ^ 1]);  // call_on_unwritten
  out[threadIdx.x] = steps * (threadIdx.x < kept);
}

__global__ void reverse(int* out, int sync) {
  __shared__ int values[64];
  values[threadIdx.x] = 0;
  __syncthreads();
  values[threadIdx.x] = threadIdx.x;
  if (sync != 0) __syncthreads();
  out[threadIdx.x] = values[63 - threadIdx.x];  // reverse
}

__global__ void reuse_tile(int* out, int sync) {
  __shared__ int tile[64];
  int sum = 0;
#pragma unroll 1
  for (int pass = 0; pass < 2; ++pass) {
    tile[threadIdx.x] = 1;  // reuse_tile
    __syncthreads();
    sum += tile[threadIdx.x ^ 32];
    if (sync != 0) __syncthreads();
  }
  out[threadIdx.x] = sum;
}

__global__ void swap_in_warp(int* out, unsigned mask) {
  __shared__ int values[32];
  values[threadIdx.x] = threadIdx.x;
  if ((mask >> threadIdx.x & 1) != 0) __syncwarp(mask);
  if (threadIdx.x < 8) out[threadIdx.x] = values[threadIdx.x ^ 1];  // swap_in_warp
}

__global__ void lean_on_lockstep(int* out) {
  __shared__ volatile int values[64];
  values[threadIdx.x] = 1;
  values[threadIdx.x + 32] = 1;
  __syncwarp();
  values[threadIdx.x] = values[threadIdx.x + 16];  // lean_on_lockstep
  if (threadIdx.x == 0) *out = values[0];
}

__global__ void store_by_column(int* out, int step) {
  if (threadIdx.x == 0) out[blockIdx.x] = blockIdx.y * step;  // store_by_column
}

__global__ void shift_across_blocks(int* data) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const int next = data[(i + blockDim.x) % (gridDim.x * blockDim.x)];
  data[i] = next + 1;
}

__global__ void neighbouring_bytes(uint8_t* out) {
  __shared__ uint8_t bytes[64];
  bytes[threadIdx.x] = threadIdx.x;
  out[threadIdx.x * gridDim.x + blockIdx.x] = bytes[threadIdx.x];
}

__global__ void byte_in_word(int* out) {
  out[threadIdx.x] = 1;
  if (threadIdx.x == 40) reinterpret_cast<char*>(out)[22] = 9;  // byte_in_word
}

__global__ void count(int* out, int sync_before, int sync_after) {
  __shared__ int total;
  if (threadIdx.x == 0) total = 0;
  if (sync_before != 0) __syncthreads();
  atomicAdd(&total, 1);  // count_early
  if (sync_after != 0) __syncthreads();
  if (threadIdx.x == 0) atomicAdd(out, total);  // count_late
}

__global__ void multiply_by_swapping(unsigned* product) {
  unsigned seen = *product;
  for (unsigned assumed = ~seen; assumed != seen;) {
    assumed = seen;
    seen = atomicCAS(product, assumed, assumed * 3);
  }
}

__global__ void add_under_lock(int* locks, int* total, int fence, int lock_count) {
  int* lock = &locks[blockIdx.x % lock_count];
  while (atomicCAS(lock, 0, 1) != 0) {
  }
  __threadfence();
  *total += 1;  // add_under_lock
  if (fence == 1) __threadfence_block();
  if (fence == 2) __threadfence();
  atomicExch(lock, 0);
}

__global__ void last_block_sums(int* parts, unsigned* done, int* total, int fence) {
  __shared__ bool is_last;
  parts[blockIdx.x * blockDim.x + threadIdx.x] = 1;
  if (fence != 0) __threadfence();
  __syncthreads();
  if (threadIdx.x == 0) is_last = atomicAdd(done, 1) == gridDim.x - 1;
  __syncthreads();
  if (!is_last) return;
  for (unsigned i = 0; i < gridDim.x; ++i) {
    atomicAdd(total, parts[i * blockDim.x + threadIdx.x]);  // last_block_sums
  }
  if (threadIdx.x == 0) *done = 0;
}

__global__ void pass_along(volatile int* flags, int* values) {
  if (blockIdx.x > 0) {
    while (flags[blockIdx.x - 1] == 0) {
    }
    __threadfence();
  }
  values[blockIdx.x] = blockIdx.x == 0 ? 1 : values[blockIdx.x - 1] + values[0];
  __threadfence();
  flags[blockIdx.x] = 1;
}

__global__ void hand_over(int* out, int reader) {
  __shared__ int values[32];
  const int warp = threadIdx.x / 32;
  if (warp == 0) values[threadIdx.x] = threadIdx.x;
  if (warp == 0) asm volatile("bar.arrive 1, 64;" ::: "memory");
  if (warp == 1) asm volatile("bar.sync 1, 64;" ::: "memory");
  if (warp == reader) out[threadIdx.x % 32] = values[threadIdx.x % 32];  // hand_over
}

__global__ void read_unwritten(int* out, int writers) {
  __shared__ int values[64];
  if (threadIdx.x < writers || blockIdx.x == 0) values[threadIdx.x] = 1;
  __syncthreads();
  out[blockIdx.x * 64 + threadIdx.x] = values[63 - threadIdx.x];  // read_unwritten
}

__global__ void accumulate(int* out) {
  out[threadIdx.x] += 1;  // accumulate
}

__global__ void copy_async(const int* x, int* out, int wait) {
  __shared__ int values[32];
  __pipeline_memcpy_async(&values[threadIdx.x], &x[threadIdx.x], sizeof(int));
  __pipeline_commit();
  if (wait != 0) __pipeline_wait_prior(0);
  __syncthreads();
  out[threadIdx.x] = values[31 - threadIdx.x];  // copy_async
}

__global__ void leave_early(int* out, int n) {
  __shared__ int values[64];
  if (threadIdx.x >= n) {
    out[threadIdx.x] = -1;
    return;
  }
  values[threadIdx.x] = threadIdx.x;
  __syncthreads();
  out[threadIdx.x] = values[n - 1 - threadIdx.x];
}

__global__ void skip_barrier(int* out) {
  if (threadIdx.x < 16) __syncthreads();  // skip_barrier
  out[threadIdx.x] = 1;
}

__global__ void uneven_loop(int* out) {
  int sum = 0;
  unsigned pass = 0;
#pragma unroll 1
  do {
    sum += out[64 + pass];
    __syncthreads();  // uneven_loop
  } while (++pass <= threadIdx.x / 8);
  out[threadIdx.x] = sum;
}

__global__ void two_barriers(int* out) {
  if (threadIdx.x < 32) {
    out[threadIdx.x] = 1;
    __syncthreads();
    out[threadIdx.x + 64] = 2;
  } else {
    atomicAdd(&out[threadIdx.x], 3);
    __syncthreads();
    atomicMax(&out[threadIdx.x + 64], 4);
  }
}

__global__ void stray(int* out, int index, int byte_offset) {
  auto* halves = reinterpret_cast<short*>(reinterpret_cast<char*>(out) + byte_offset);
  atomicAdd(&out[threadIdx.x + index], 1);  // stray_atomic
  halves[threadIdx.x + 128] = 5;            // stray_store
}
}
