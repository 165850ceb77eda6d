/// A scan whose running total is wider than its input. cub::DeviceScan would widen each item as it
/// loads it, and lose a third of its speed to the smaller tiles; this is the same single pass, from
/// CUB's parts, with the items kept narrow.
#pragma once

#include <cub/agent/single_pass_scan_operators.cuh>
#include <cub/block/block_load.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_store.cuh>
#include <cuda/std/functional>
#include <kerndock/algorithms.cuh>

#include "algorithms.hpp"

namespace reduce {

template <class Total>
__global__ void clear_tile_states(cub::ScanTileState<Total> states, int tiles) {
  states.InitializeStatus(tiles);
}

template <class T, class Result, int Threads, int Items>
__global__ void __launch_bounds__(Threads, 1024 / Threads)
    scan_tiles(const T* x, int64_t count, Result* out,
               cub::ScanTileState<Accumulator<Result>> states) {
  using Total = Accumulator<Result>;
  using Load = cub::BlockLoad<T, Threads, Items, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
  using Scan = cub::BlockScan<Total, Threads, cub::BLOCK_SCAN_WARP_SCANS>;
  using LookBack = cub::TilePrefixCallbackOp<Total, cuda::std::plus<>, decltype(states)>;
  using Store = cub::BlockStore<Result, Threads, Items, cub::BLOCK_STORE_WARP_TRANSPOSE>;
  __shared__ union {
    typename Load::TempStorage load;
    typename Store::TempStorage store;
  } moving;
  __shared__ typename Scan::TempStorage scanning;
  __shared__ typename LookBack::TempStorage looking;

  const int64_t first = blockIdx.x * int64_t{Threads * Items};
  const bool whole = count - first >= Threads * Items;
  const auto rest = static_cast<int>(count - first);
  T items[Items];
  whole ? Load(moving.load).Load(x + first, items)
        : Load(moving.load).Load(x + first, items, rest, T{0});

  Total total = 0;
#pragma unroll
  for (const T item : items) total += item;
  if (blockIdx.x == 0) {
    Total of_tile = 0;
    Scan(scanning).ExclusiveSum(total, total, of_tile);
    if (threadIdx.x == 0) states.SetInclusive(0, of_tile);
  } else {
    LookBack look_back(states, looking, {}, blockIdx.x);
    Scan(scanning).ExclusiveSum(total, total, look_back);
  }

  Result results[Items];
#pragma unroll
  for (int i = 0; i < Items; ++i) {
    // Without this the compiler keeps the first loop's doubles, and runs out of registers.
    if constexpr (std::is_same_v<T, float>) asm volatile("" : "+f"(items[i]));
    results[i] = static_cast<Result>(total += items[i]);
  }
  whole ? Store(moving.store).Store(out + first, results)
        : Store(moving.store).Store(out + first, results, rest);
}

template <class T, class Result>
void widening_scan(kerndock::Call& call, const T* x, int64_t count, Result* out) {
  constexpr int threads = 256;
  constexpr int items = sizeof(Result) == 4 ? 31 : 21;  // odd, against bank conflicts
  const auto tiles = static_cast<int>(kerndock::ceil_div<int64_t>(count, threads * items));
  cub::ScanTileState<Accumulator<Result>> states;
  kerndock::with_scratch(call, [&](void* storage, size_t& bytes) {
    return storage == nullptr ? states.AllocationSize(tiles, bytes)
                              : states.Init(tiles, storage, bytes);
  });
  clear_tile_states<<<tiles / threads + 1, threads, 0, call.stream()>>>(states, tiles);
  scan_tiles<T, Result, threads, items>
      <<<tiles, threads, 0, call.stream()>>>(x, count, out, states);
}

}  // namespace reduce
