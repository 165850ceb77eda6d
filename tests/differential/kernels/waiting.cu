#include "row.cuh"

namespace {

/// Adds without an atomic, so that the sum is right only if the lock excludes.
__device__ void add_under_lock(uint32_t* lock, volatile uint32_t* total, uint32_t value) {
  while (atomicCAS(lock, 0, 1) != 0) {
  }
  __threadfence();
  *total = *total + value;
  __threadfence();
  atomicExch(lock, 0);
}

__device__ uint32_t wait_for(const volatile uint32_t* flag) {
  uint32_t value = 0;
  while ((value = *flag) == 0) {
  }
  __threadfence();
  return value;
}

__device__ void meet(uint32_t barrier, uint32_t threads) {
  asm volatile("bar.sync %0, %1;" ::"r"(barrier), "r"(threads) : "memory");
}

__device__ void arrive(uint32_t barrier, uint32_t threads) {
  asm volatile("bar.arrive %0, %1;" ::"r"(barrier), "r"(threads) : "memory");
}

}  // namespace

KERNEL(spin_lock_in_a_block) {
  __shared__ uint32_t locks[2];
  __shared__ uint32_t totals[2];
  Row row(operands, results);
  if (threadIdx.x < 2) locks[threadIdx.x] = totals[threadIdx.x] = 0;
  __syncthreads();
  add_under_lock(&locks[row.get(1) % 2], &totals[row.get(1) % 2], row.get(0));
  __syncthreads();
  row.put(totals[threadIdx.x % 2]);
}

// Whichever block ends last reports, in the rows of the first.
KERNEL(spin_lock_between_blocks) {
  __shared__ bool is_last;
  const Row row(operands, results);
  if (threadIdx.x % 8 == 0) add_under_lock(&scratch[0], &scratch[1], row.get(0));
  __syncthreads();
  if (threadIdx.x == 0) is_last = atomicInc(&scratch[2], gridDim.x) == gridDim.x - 1;
  __syncthreads();
  if (is_last) results[threadIdx.x] = atomicAdd(&scratch[1], 0);
}

KERNEL(wait_on_earlier_blocks) {
  __shared__ uint32_t before;
  Row row(operands, results);
  volatile uint32_t* sums = scratch + 1024;
  if (threadIdx.x == 0) {
    if (blockIdx.x > 0) wait_for(&scratch[blockIdx.x - 1]);
    before = blockIdx.x > 0 ? sums[blockIdx.x - 1] : 0;
    sums[blockIdx.x] = before * 3 + row.get(0);
    __threadfence();
    atomicExch(&scratch[blockIdx.x], 1);
  }
  __syncthreads();
  row.put(before + row.get(1));
}

// Each thread waits for the next, in its own warp or another, so the last must go first.
KERNEL(wait_on_later_threads) {
  __shared__ volatile uint32_t chain[65];
  Row row(operands, results);
  chain[threadIdx.x] = 0;
  if (threadIdx.x == 0) chain[64] = 1;
  __syncthreads();
  bool passed = false;
  while (!passed) {
    const uint32_t value = chain[threadIdx.x + 1];
    passed = value != 0;
    if (passed) chain[threadIdx.x] = (value * 3 + row.get(0)) | 1;
  }
  row.put(wait_for(&chain[threadIdx.x / 2]));
}

KERNEL(compare_and_swap_loop) {
  __shared__ uint32_t product;
  Row row(operands, results);
  if (threadIdx.x == 0) product = 1;
  __syncthreads();
  uint32_t seen = 1;
  for (uint32_t expected = 0; seen != expected;) {
    expected = seen;
    seen = atomicCAS(&product, expected, expected * (row.get(0) | 1));
  }
  __syncthreads();
  row.put(product);
}

// Two warps produce and two consume; barrier 1 says "full" and barrier 2 "empty".
KERNEL(named_barriers) {
  __shared__ uint32_t mailbox[64];
  Row row(operands, results);
  uint32_t value = row.get(0);
  for (uint32_t round = 0; round < 5; ++round) {
    if (threadIdx.x >= 64) {
      mailbox[threadIdx.x - 64] = value += round;
      arrive(1, 128);
      meet(2, 128);
    } else {
      meet(1, 128);
      value = value * 7 + mailbox[(threadIdx.x + 40) % 64];
      arrive(2, 128);
    }
  }
  row.put(value);
}

KERNEL(counting_barriers) {
  Row row(operands, results);
  const int count = __syncthreads_count(row.get(0) % 3 == 0);
  const bool all = __syncthreads_and(Row::index() != 100) != 0;
  const bool any = __syncthreads_or(Row::index() == 7) != 0;
  row.put(count, all, any);
}

KERNEL(leaving_before_a_barrier) {
  __shared__ uint32_t tile[64];
  Row row(operands, results);
  if (threadIdx.x >= 64) return;
  tile[threadIdx.x] = row.get(0);
  __syncthreads();
  row.put(tile[63 - threadIdx.x]);
}

KERNEL(warp_barrier_in_both_arms) {
  __shared__ uint32_t tile[96];
  Row row(operands, results);
  if (row.get(1) % 2 == 0) {
    tile[threadIdx.x] = row.get(0);
    __syncwarp();
    row.put(tile[threadIdx.x ^ 1] + 1);
  } else {
    tile[threadIdx.x] = row.get(2) * 3;
    __syncwarp();
    row.put(tile[threadIdx.x ^ 7]);
  }
}

// Which lanes are active together is unspecified. The results hold for any grouping.
KERNEL(active_mask) {
  __shared__ uint32_t next;
  __shared__ uint32_t taken[96];
  Row row(operands, results);
  const uint32_t lane = threadIdx.x % 32;
  const bool wants = row.get(0) % 3 != 0;
  if (threadIdx.x == 0) next = 0;
  taken[threadIdx.x] = 0;
  __syncthreads();
  const uint32_t wanting = __ballot_sync(~0U, wants);
  uint32_t checks = 0;
  if (wants) {
    const uint32_t active = __activemask();
    const int leader = __ffs(active) - 1;
    uint32_t first = 0;
    if (lane == leader) first = atomicAdd(&next, __popc(active));
    first = __shfl_sync(active, first, leader);
    atomicAdd(&taken[first + __popc(active & ((1U << lane) - 1))], 1);
    checks = (active >> lane & 1) + ((active & ~wanting) == 0 ? 2 : 0);
  }
  __syncthreads();
  row.put(checks, next, taken[threadIdx.x]);
}
