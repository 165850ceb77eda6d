#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cuda_pipeline.h>
#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/pipeline>

#include "row.cuh"

namespace cg = cooperative_groups;

namespace {

constexpr uint32_t threads = 128;
constexpr uint32_t batches = 4;

/// The block's part of one column of operands.
__device__ const uint64_t* batch_of(const uint64_t* operands, uint32_t batch) {
  return operands + batch * Row::count() + blockIdx.x * threads;
}

/// A __shared__ variable may have no constructor, and these types are set up by a function anyway.
template <class T>
__device__ T& unconstructed_shared() {
  __shared__ alignas(T) char bytes[sizeof(T)];
  return *reinterpret_cast<T*>(bytes);
}

}  // namespace

KERNEL(tiles) {
  Row row(operands, results);
  const uint32_t a = row.get(0);
  const auto warp = cg::tiled_partition<32>(cg::this_thread_block());
  const auto eight = cg::tiled_partition<8>(warp);
  row.put(eight.shfl(a, 3), eight.shfl_up(row.get<uint64_t>(1), 2), eight.ballot(a % 2),
          warp.match_any(a % 4), cg::reduce(warp, a, cg::plus<uint32_t>()),
          cg::reduce(eight, row.get<int64_t>(1), cg::greater<int64_t>()),
          cg::inclusive_scan(warp, a), eight.meta_group_rank());
}

KERNEL(partitions) {
  Row row(operands, results);
  const uint32_t a = row.get(0);
  const auto warp = cg::tiled_partition<32>(cg::this_thread_block());
  const auto alike = cg::labeled_partition(warp, row.get(1) % 3);
  row.put(alike.size(), alike.thread_rank(), alike.shfl(a, 0), cg::exclusive_scan(alike, a));
  const auto side = cg::binary_partition(warp, row.get(2) % 2 == 0);
  row.put(cg::reduce(side, row.get<uint64_t>(0), cg::bit_xor<uint64_t>()));
}

KERNEL(tiles_of_two_warps) {
  __shared__ cg::block_tile_memory<threads> memory;
  Row row(operands, results);
  const auto pair = cg::tiled_partition<64>(cg::this_thread_block(memory));
  row.put(cg::reduce(pair, row.get(0), cg::plus<uint32_t>()), pair.shfl(row.get(1), 40));
}

KERNEL(pipeline_primitives) {
  __shared__ uint64_t stages[2][threads];
  Row row(operands, results);
  uint64_t sum = 0;
  for (uint32_t batch = 0; batch <= batches; ++batch) {
    if (batch < batches) {
      __pipeline_memcpy_async(&stages[batch % 2][threadIdx.x],
                              batch_of(operands, batch) + threadIdx.x, 8);
    }
    __pipeline_commit();
    __pipeline_wait_prior(1);
    __syncthreads();
    if (batch > 0) sum = sum * 3 + stages[(batch - 1) % 2][threadIdx.x ^ 37];
    __syncthreads();
  }
  row.put(sum);
}

KERNEL(block_pipeline) {
  __shared__ alignas(16) uint64_t stages[2][threads];
  auto& state = unconstructed_shared<cuda::pipeline_shared_state<cuda::thread_scope_block, 2>>();
  Row row(operands, results);
  const auto block = cg::this_thread_block();
  auto pipeline = cuda::make_pipeline(block, &state);
  uint64_t sum = 0;
  for (uint32_t batch = 0, fetched = 0; batch < batches; ++batch) {
    for (; fetched < batches && fetched < batch + 2; ++fetched) {
      pipeline.producer_acquire();
      cuda::memcpy_async(block, stages[fetched % 2], batch_of(operands, fetched),
                         cuda::aligned_size_t<16>(sizeof stages[0]), pipeline);
      pipeline.producer_commit();
    }
    pipeline.consumer_wait();
    sum = sum * 3 + stages[batch % 2][threadIdx.x ^ 37];
    pipeline.consumer_release();
  }
  row.put(sum);
}

KERNEL(arrive_and_wait) {
  auto& barrier = unconstructed_shared<cuda::barrier<cuda::thread_scope_block>>();
  __shared__ uint64_t tile[threads];
  Row row(operands, results);
  if (threadIdx.x == 0) init(&barrier, threads);
  __syncthreads();
  cuda::memcpy_async(cg::this_thread_block(), tile, batch_of(operands, 1), sizeof tile, barrier);
  barrier.arrive_and_wait();
  uint64_t value = row.get<uint64_t>(0);
  for (uint32_t round = 1; round < 4; ++round) {
    value += tile[(threadIdx.x + 21 * round) % threads];
    auto token = barrier.arrive();
    value *= 5;
    barrier.wait(cuda::std::move(token));
    tile[threadIdx.x] = value;
    if (round == 2 && threadIdx.x % 3 == 0) {
      barrier.arrive_and_drop();
      break;
    }
    barrier.arrive_and_wait();
  }
  row.put(value);
}

__device__ void add_atomically(uint16_t& total, uint16_t term) {
#if __CUDACC_VER_MAJOR__ >= 13
  cuda::atomic_ref<uint16_t, cuda::thread_scope_block>(total).fetch_add(term);
#else  // the atomic_ref of older toolkits takes no type below 4 bytes
  uint16_t expected = 0;
  for (;;) {
    const uint16_t found = atomicCAS(&total, expected, static_cast<uint16_t>(expected + term));
    if (found == expected) return;
    expected = found;
  }
#endif
}

KERNEL(standard_atomics) {
  __shared__ uint64_t sum;
  __shared__ int32_t greatest;
  __shared__ alignas(4) uint16_t neighbours[2];
  Row row(operands, results);
  if (threadIdx.x == 0) sum = greatest = neighbours[0] = neighbours[1] = 0;
  __syncthreads();
  constexpr auto scope = cuda::thread_scope_block;
  cuda::atomic_ref<uint64_t, scope>(sum).fetch_sub(row.get<uint64_t>(0));
  cuda::atomic_ref<int32_t, scope>(greatest).fetch_max(row.get<int32_t>(1),
                                                       cuda::memory_order_relaxed);
  add_atomically(neighbours[threadIdx.x % 2], row.get<uint16_t>(2));
  cuda::atomic_ref<uint32_t, cuda::thread_scope_device> arrivals(scratch[blockIdx.x]);
  arrivals.fetch_add(1, cuda::memory_order_release);
  while (arrivals.load(cuda::memory_order_acquire) < blockDim.x) {
  }
  row.put(sum, greatest, neighbours[threadIdx.x % 2]);
}
