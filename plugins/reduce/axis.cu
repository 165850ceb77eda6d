// Reductions along one axis.
//
// Both kernels read x in the order of memory, a pack of up to 16 bytes to a thread. Where there are
// too few results to fill the GPU, the reduced axis is cut into chunks, and a second launch reduces
// the chunks' results. No atomics are used, so the result is the same in every run.

#include <algorithm>
#include <bit>
#include <tuple>

#include "axis.hpp"

namespace reduce {
namespace {

using kerndock::Call;
using kerndock::ceil_div;

constexpr int warp_lanes = 32;
/// A long row is read fastest by a large block, since the GPU then works on few rows at a time.
constexpr int fewest_row_threads = 256;
constexpr int most_row_threads = 512;
constexpr int column_threads = 256;
/// Rows are cut until there are about twice as many threads as the largest GPUs hold at once.
constexpr int64_t wanted_row_threads = 1 << 19;
/// A block of columns ends with many barriers, so few blocks that all run at once are fastest.
constexpr int64_t wanted_column_threads = 1 << 17;
/// A thread takes at least this many packs, and loads `loads_in_flight` of them at once.
constexpr int64_t fewest_packs = 16;
constexpr int loads_in_flight = 4;
constexpr int64_t most_blocks = 0x7fffffff;

template <class T, int Width>
struct alignas(sizeof(T) * Width) Pack {
  T items[Width];
};

/// Loads a pack that nothing will read again, so that the caches let go of it first.
template <class P>
__device__ P load_once(const P* pack) {
  using Words = std::tuple<uint8_t, uint16_t, uint32_t, uint2, uint4>;
  using Word = std::tuple_element_t<std::countr_zero(sizeof(P)), Words>;
  const Word word = __ldcs(reinterpret_cast<const Word*>(pack));
  P loaded;
  memcpy(&loaded, &word, sizeof loaded);
  return loaded;
}

struct Plus {
  template <class T>
  __device__ T operator()(T a, T b) const {
    return a + b;
  }
};

/// One launch. It writes [outer, chunks, inner] elements: to `totals` if there are several chunks,
/// and else to `out`.
template <class T, class Total, class Result, class Combine>
struct Pass {
  const T* x;
  Axes axes;
  Combine combine;
  Total start;
  Result* out;
  int64_t chunks = 1;
  /// The packs of a row, or the rows of a column, in each chunk. A block's y says which it takes.
  int64_t chunk_length = 0;
  Total* totals = nullptr;
  /// This is not zero only if the results need more blocks than one grid has.
  int64_t first_result = 0;

  __device__ void write(int64_t outer_index, int64_t inner_index, Total total) const {
    const int64_t index = (outer_index * chunks + blockIdx.y) * axes.inner + inner_index;
    if (totals != nullptr) {
      totals[index] = total;
    } else {
      out[index] = static_cast<Result>(total);
    }
  }

  /// Calls `take` for each pack that is `step` apart from `first` on, and before `end`.
  template <int Width, class Take>
  __device__ void for_packs(int64_t first, int64_t end, int64_t step, Take take) const {
    const auto* packs = reinterpret_cast<const Pack<T, Width>*>(x);
#pragma unroll 1
    for (; first + (loads_in_flight - 1) * step < end; first += loads_in_flight * step) {
      Pack<T, Width> loaded[loads_in_flight];
#pragma unroll
      for (int load = 0; load < loads_in_flight; ++load) {
        loaded[load] = load_once(packs + first + load * step);
      }
#pragma unroll
      for (const Pack<T, Width>& pack : loaded) take(pack);
    }
#pragma unroll 1
    for (; first < end; first += step) take(load_once(packs + first));
  }

  /// These two combine the totals of a block's threads along x or along y, and the first thread of
  /// each such line gets the result. Every thread of the block must call them.
  __device__ Total along_x(Total total) const {
    __shared__ Total of_warps[most_row_threads / warp_lanes];
    const auto within_warp = [&](Total value, unsigned lanes) {
      for (unsigned half = lanes / 2; half > 0; half /= 2) {
        value = combine(value, static_cast<Total>(__shfl_down_sync(~0U, value, half)));
      }
      return value;
    };
    total = within_warp(total, min(blockDim.x, warp_lanes));
    const unsigned warps = blockDim.x / warp_lanes;
    if (warps <= 1) return total;
    Total* const own = of_warps + threadIdx.y * warps;
    if (threadIdx.x % warp_lanes == 0) own[threadIdx.x / warp_lanes] = total;
    __syncthreads();
    return threadIdx.x < warp_lanes ? within_warp(own[threadIdx.x & (warps - 1)], warps) : total;
  }

  __device__ Total along_y(Total total) const {
    __shared__ Total of_threads[column_threads];
    const unsigned thread = threadIdx.y * blockDim.x + threadIdx.x;
    for (unsigned half = blockDim.y / 2; half > 0; half /= 2) {
      if (threadIdx.y >= half && threadIdx.y < 2 * half) of_threads[thread] = total;
      __syncthreads();
      if (threadIdx.y < half) total = combine(total, of_threads[thread + half * blockDim.x]);
    }
    __syncthreads();
    return total;
  }
};

/// For the last axis. The threads along x share one chunk of one row.
template <int Width, class Work>
__global__ void __launch_bounds__(most_row_threads) reduce_rows(Work work) {
  const int64_t row_packs = work.axes.length / Width;
  const int64_t begin = blockIdx.y * work.chunk_length;
  const int64_t end = min(begin + work.chunk_length, row_packs);
  const int64_t row = work.first_result + blockIdx.x * int64_t{blockDim.y} + threadIdx.y;
  const bool exists = row < work.axes.outer;
  auto total = work.start;
  if (exists) {
    work.template for_packs<Width>(row * row_packs + begin + threadIdx.x, row * row_packs + end,
                                   blockDim.x, [&](const auto& pack) {
                                     for (const auto item : pack.items) {
                                       total = work.combine(total, decltype(total)(item));
                                     }
                                   });
  }
  total = work.along_x(total);
  if (exists && threadIdx.x == 0) work.write(row, 0, total);
}

/// For any other axis. A thread takes a pack of columns, and those along y share one chunk of them.
/// Asking for only four blocks on a multiprocessor leaves it the registers for all its loads at
/// once.
template <int Width, class Work>
__global__ void __launch_bounds__(column_threads, 4) reduce_columns(Work work) {
  using Total = decltype(work.start);
  const auto [outer, length, inner] = work.axes;
  const int64_t row_packs = inner / Width;
  const int64_t begin = blockIdx.y * work.chunk_length;
  const int64_t end = min(begin + work.chunk_length, length);
  const int64_t result = work.first_result + blockIdx.x * int64_t{blockDim.x} + threadIdx.x;
  const int64_t matrix = result / row_packs;
  const int64_t column = result % row_packs;
  Total totals[Width];
  for (Total& total : totals) total = work.start;
  if (matrix < outer) {
    const int64_t top = matrix * length * row_packs + column;
    work.template for_packs<Width>(
        top + (begin + threadIdx.y) * row_packs, top + end * row_packs, blockDim.y * row_packs,
        [&totals, combine = work.combine](const auto& pack) {
          for (int item = 0; item < Width; ++item) {
            totals[item] = combine(totals[item], Total(pack.items[item]));
          }
        });
  }
#pragma unroll
  for (int item = 0; item < Width; ++item) {
    const Total total = work.along_y(totals[item]);
    if (matrix < outer && threadIdx.y == 0) work.write(matrix, column * Width + item, total);
  }
}

/// Returns the least power of two that reaches `count`, within `least` and `most`.
unsigned threads_for(int64_t count, int64_t least, int64_t most) {
  return std::bit_ceil(static_cast<unsigned>(std::clamp(count, least, most)));
}

/// Launches one pass, and returns it with its chunks chosen.
template <int Width, class Work>
Work launch(Call& call, Work work, bool may_cut) {
  const auto [outer, length, inner] = work.axes;
  const bool is_last_axis = inner == 1;
  const int64_t steps = is_last_axis ? length / Width : length;
  const int64_t results = is_last_axis ? outer : outer * inner / Width;
  // Neighbouring threads must read neighbouring packs, whichever way those lie.
  const int64_t most_sharing =
      is_last_axis ? most_row_threads : column_threads / threads_for(inner / Width, 1, warp_lanes);
  const int64_t least_sharing = is_last_axis ? std::clamp<int64_t>(steps, 1, 8) : 1;
  const unsigned sharing = threads_for(steps / loads_in_flight, least_sharing, most_sharing);
  const unsigned threads =
      is_last_axis ? std::max<unsigned>(sharing, fewest_row_threads) : column_threads;
  const unsigned side_by_side = threads / sharing;

  const int64_t blocks = ceil_div<int64_t>(results, side_by_side);
  if (may_cut) {
    const int64_t wanted_threads = is_last_axis ? wanted_row_threads : wanted_column_threads;
    work.chunks = std::max<int64_t>(
        1, std::min(wanted_threads / threads / blocks, steps / sharing / fewest_packs));
  }
  if (work.chunks > 1)
    work.totals = call.scratch<decltype(work.start)>(outer * work.chunks * inner);
  work.chunk_length = ceil_div(steps, work.chunks);
  for (int64_t done = 0; done < blocks; done += most_blocks) {
    const dim3 grid(std::min(blocks - done, most_blocks), work.chunks);
    work.first_result = done * side_by_side;
    if (is_last_axis) {
      reduce_rows<Width><<<grid, dim3(sharing, side_by_side), 0, call.stream()>>>(work);
    } else {
      reduce_columns<Width><<<grid, dim3(side_by_side, sharing), 0, call.stream()>>>(work);
    }
  }
  return work;
}

template <class T, class Total, class Result, class Combine>
void reduce_along(Call& call, Pass<T, Total, Result, Combine> work) {
  constexpr int width = std::min<int>(16 / sizeof(T), 4);
  const auto [outer, length, inner] = work.axes;
  const bool takes_packs = (inner == 1 ? length : inner) % width == 0 &&
                           reinterpret_cast<uintptr_t>(work.x) % (width * sizeof(T)) == 0;
  work = takes_packs ? launch<width>(call, work, true) : launch<1>(call, work, true);
  if (work.chunks == 1) return;
  const Pass<Total, Total, Result, Combine> rest{
      work.totals, {outer, work.chunks, inner}, work.combine, work.start, work.out};
  launch<1>(call, rest, false);
}

}  // namespace

template <class T, class Result>
void sum_along(Call& call, const T* x, Axes axes, Result* out) {
  reduce_along(call, Pass<T, Accumulator<Result>, Result, Plus>{x, axes, {}, 0, out});
}

template <class T>
void extreme_along(Call& call, const T* x, Axes axes, Extreme pick, T start, T* out) {
  reduce_along(call, Pass<T, T, T, Extreme>{x, axes, pick, start, out});
}

template void sum_along(Call&, const float*, Axes, float*);
template void sum_along(Call&, const double*, Axes, double*);
template void sum_along(Call&, const uint8_t*, Axes, uint64_t*);
template void sum_along(Call&, const int32_t*, Axes, uint64_t*);
template void sum_along(Call&, const uint32_t*, Axes, uint64_t*);
template void sum_along(Call&, const uint64_t*, Axes, uint64_t*);

template void extreme_along(Call&, const float*, Axes, Extreme, float, float*);
template void extreme_along(Call&, const double*, Axes, Extreme, double, double*);
template void extreme_along(Call&, const uint8_t*, Axes, Extreme, uint8_t, uint8_t*);
template void extreme_along(Call&, const int32_t*, Axes, Extreme, int32_t, int32_t*);
template void extreme_along(Call&, const uint32_t*, Axes, Extreme, uint32_t, uint32_t*);
template void extreme_along(Call&, const int64_t*, Axes, Extreme, int64_t, int64_t*);

}  // namespace reduce
