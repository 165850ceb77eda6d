#include <cub/block/block_discontinuity.cuh>
#include <cub/block/block_exchange.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/warp/warp_merge_sort.cuh>
#include <cub/warp/warp_reduce.cuh>
#include <cub/warp/warp_scan.cuh>

#include "row.cuh"

namespace {

constexpr int threads = 96;

struct Greatest {
  __device__ int64_t operator()(int64_t a, int64_t b) const { return a < b ? b : a; }
};

struct Less {
  __device__ bool operator()(uint32_t a, uint32_t b) const { return a < b; }
};

}  // namespace

KERNEL(warp_primitives) {
  using Reduce = cub::WarpReduce<uint32_t>;
  using Scan = cub::WarpScan<int64_t, 8>;
  using Sort = cub::WarpMergeSort<uint32_t, 2>;
  __shared__ Reduce::TempStorage reduce[threads / 32];
  __shared__ Scan::TempStorage scan[threads / 8];
  __shared__ Sort::TempStorage sort[threads / 32];
  Row row(operands, results);
  const uint32_t warp = threadIdx.x / 32;
  const bool is_head = threadIdx.x % 32 == 0 || row.get(1) % 5 == 0;
  const uint32_t sum = Reduce(reduce[warp]).Sum(row.get(0));
  const uint32_t segment = Reduce(reduce[warp]).HeadSegmentedSum(row.get(0), is_head);
  int64_t greatest = 0;
  Scan(scan[threadIdx.x / 8]).InclusiveScan(row.get<int64_t>(2), greatest, Greatest());
  uint32_t keys[] = {row.get(2), row.get(3)};
  Sort(sort[warp]).Sort(keys, Less());
  // Only the first lane of a warp or a segment gets a defined sum.
  row.put(threadIdx.x % 32 == 0 ? sum : 0, is_head ? segment : 0, greatest, keys[0], keys[1]);
}

KERNEL(block_reduce_and_scan) {
  using Reduce = cub::BlockReduce<float, threads>;
  using Raking = cub::BlockScan<uint32_t, threads>;
  using ByWarps = cub::BlockScan<uint64_t, threads, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ Reduce::TempStorage reduce;
  __shared__ Raking::TempStorage raking;
  __shared__ ByWarps::TempStorage by_warps;
  Row row(operands, results);
  const float sum = Reduce(reduce).Sum(static_cast<float>(row.get(0) % 1000));
  uint32_t items[] = {row.get(1), row.get(2)};
  uint32_t total = 0;
  Raking(raking).ExclusiveSum(items, items, total);
  uint64_t wide = 0;
  ByWarps(by_warps).InclusiveSum(row.get<uint64_t>(3), wide);
  row.put(threadIdx.x == 0 ? sum : 0, items[0], items[1], total, wide);
}

KERNEL(block_radix_sort) {
  using Sort = cub::BlockRadixSort<int16_t, threads, 2, uint32_t>;
  __shared__ Sort::TempStorage storage;
  Row row(operands, results);
  int16_t keys[] = {row.get<int16_t>(0), row.get<int16_t>(1)};
  uint32_t values[] = {2 * threadIdx.x, 2 * threadIdx.x + 1};
  Sort(storage).Sort(keys, values);
  row.put(keys[0], keys[1], values[0], values[1]);
}

KERNEL(block_exchange) {
  using Exchange = cub::BlockExchange<uint32_t, threads, 2>;
  using Edges = cub::BlockDiscontinuity<uint32_t, threads>;
  __shared__ Exchange::TempStorage exchange;
  __shared__ Edges::TempStorage edges;
  Row row(operands, results);
  uint32_t items[] = {row.get(0), row.get(1)};
  int heads[2] = {};
  Exchange(exchange).BlockedToStriped(items, items);
  Edges(edges).FlagHeads(heads, items, Less());
  row.put(items[0], items[1], heads[0], heads[1]);
}
