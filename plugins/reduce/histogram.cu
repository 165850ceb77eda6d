// cub::DeviceHistogram would not give NumPy's counts: it drops samples equal to `high`, and its
// rounding moves samples near an edge into the wrong bin.

#include <algorithm>
#include <cmath>
#include <limits>

#include "histogram.hpp"

namespace reduce {
namespace {

using kerndock::Call;
using kerndock::In;
using kerndock::Out;

constexpr int threads = 512;
constexpr int packs_in_flight = 4;
constexpr int most_shared_slots = 48 * 1024 / sizeof(uint32_t);
constexpr int64_t most_samples_a_block = int64_t{1} << 31;  // a block counts in 32 bits

/// Finds a sample's bin; the result lies outside 0..bins-1 if it has none.
template <class T>
class BinFinder {
 public:
  explicit BinFinder(Edges<T> edges) : edges_(edges), per_step_(1 / edges.step) {
    const double reach = std::max(std::abs(edges.low), std::abs(edges.high));
    if (reach > 1e30 || per_step_ > 1e30) return;
    low_ = static_cast<Guess>(edges.low);
    scale_ = static_cast<Guess>(per_step_);
    doubt_ = 4 * std::numeric_limits<Guess>::epsilon() * (reach * per_step_ + edges.bins);
  }

  __device__ int operator()(T sample) const {
    const Guess place = (static_cast<Guess>(sample) - low_) * scale_;
    const int bin = round_down(place - doubt_);
    return bin == round_down(place + doubt_) && !isnan(place) ? bin : by_edges(sample);
  }

  __device__ int by_edges(T sample) const {
    const auto value = static_cast<typename Edges<T>::Edge>(sample);
    const int last = edges_.bins - 1;
    if (!(value >= edges_[0] && value <= edges_[last + 1])) return -1;
    int bin = min(max(round_down((value - edges_.low) * per_step_), 0), last);
    while (value < edges_[bin]) --bin;
    while (bin < last && value >= edges_[bin + 1]) ++bin;
    return bin;
  }

 private:
  using Guess = std::conditional_t<sizeof(T) == 8, double, float>;

  static __device__ int round_down(float value) { return __float2int_rd(value); }
  static __device__ int round_down(double value) { return __double2int_rd(value); }

  Edges<T> edges_;
  double per_step_;
  Guess low_ = 0;
  Guess scale_ = std::numeric_limits<Guess>::quiet_NaN();  // NaN sends every sample to by_edges
  Guess doubt_ = 0;                                        // how far rounding can move a guess
};

/// Shares the samples out over the grid, 16 bytes at a time.
template <class T, class Visit>
__device__ void for_each_sample(In<T> x, Visit visit) {
  constexpr int width = 16 / sizeof(T);
  struct alignas(16) Pack {
    T samples[width];
  };
  const int64_t thread = blockIdx.x * int64_t{threads} + threadIdx.x;
  const int64_t stride = gridDim.x * int64_t{threads};
  const int64_t head =
      min(x.size(), int64_t(-reinterpret_cast<uintptr_t>(x.data()) % 16 / sizeof(T)));
  const auto* packs = reinterpret_cast<const Pack*>(x.data() + head);
  const int64_t whole =
      (x.size() - head) / width / (packs_in_flight * stride) * packs_in_flight * stride;

  for (int64_t first = thread; first < whole; first += packs_in_flight * stride) {
    Pack held[packs_in_flight];
#pragma unroll
    for (int pack = 0; pack < packs_in_flight; ++pack) held[pack] = packs[first + pack * stride];
#pragma unroll
    for (int at = 0; at < packs_in_flight * width; ++at)
      visit(held[at / width].samples[at % width]);
  }
#pragma unroll 1
  for (int64_t i = thread; i < x.size() - whole * width; i += stride) {
    visit(x[i < head ? i : i + whole * width]);
  }
}

__device__ void add_to(Out<int64_t> out, int bin, uint32_t count) {
  if (bin < 0 || bin >= out.size() || count == 0) return;
  atomicAdd(reinterpret_cast<unsigned long long*>(&out[bin]), count);
}

/// A slot is a bin or, for bytes, a value, whose bin is looked up once at the end.
template <class T>
__global__ void __launch_bounds__(threads)
    count_in_shared(In<T> x, BinFinder<T> find, unsigned slots, Out<int64_t> out) {
  extern __shared__ uint32_t counts[];
  for (unsigned slot = threadIdx.x; slot < slots; slot += threads) counts[slot] = 0;
  __syncthreads();
  for_each_sample(x, [&](T sample) {
    const unsigned slot = sizeof(T) == 1 ? static_cast<int>(sample) : find(sample);
    if (slot < slots) atomicAdd(&counts[slot], 1);
  });
  __syncthreads();
  for (unsigned slot = threadIdx.x; slot < slots; slot += threads) {
    add_to(out, sizeof(T) == 1 ? find.by_edges(static_cast<T>(slot)) : slot, counts[slot]);
  }
}

template <class T>
__global__ void count_in_global(In<T> x, BinFinder<T> find, Out<int64_t> out) {
  const int64_t stride = gridDim.x * int64_t{threads};
#pragma unroll 1
  for (int64_t i = blockIdx.x * int64_t{threads} + threadIdx.x; i < x.size(); i += stride) {
    add_to(out, find(x[i]), 1);
  }
}

/// As many blocks as run at once.
template <class Kernel>
unsigned blocks_for(Call& call, Kernel kernel, size_t shared, int64_t samples) {
  int processors = 0;
  int resident = 0;
  kerndock::check(
      cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, call.raw().device_index));
  kerndock::check(
      cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, kernel, threads, shared));
  const int64_t useful = std::min<int64_t>(processors * resident, samples / (16 * threads));
  return static_cast<unsigned>(std::max(useful, samples / most_samples_a_block + 1));
}

}  // namespace

template <class T>
void histogram(Call& call, In<T> x, int32_t bins, double low, double high, Out<int64_t> out) {
  kerndock::check(cudaMemsetAsync(out.data(), 0, bins * sizeof(int64_t), call.stream()));
  const BinFinder<T> find({bins, low, high});
  const unsigned slots = sizeof(T) == 1 ? 256 : bins;
  if (slots <= most_shared_slots) {
    const size_t shared = slots * sizeof(uint32_t);
    const unsigned blocks = blocks_for(call, count_in_shared<T>, shared, x.size());
    count_in_shared<<<blocks, threads, shared, call.stream()>>>(x, find, slots, out);
  } else {
    const unsigned blocks = blocks_for(call, count_in_global<T>, 0, x.size());
    count_in_global<<<blocks, threads, 0, call.stream()>>>(x, find, out);
  }
}

template void histogram(Call&, In<float>, int32_t, double, double, Out<int64_t>);
template void histogram(Call&, In<double>, int32_t, double, double, Out<int64_t>);
template void histogram(Call&, In<uint8_t>, int32_t, double, double, Out<int64_t>);
template void histogram(Call&, In<int32_t>, int32_t, double, double, Out<int64_t>);
template void histogram(Call&, In<uint32_t>, int32_t, double, double, Out<int64_t>);
template void histogram(Call&, In<int64_t>, int32_t, double, double, Out<int64_t>);

}  // namespace reduce
