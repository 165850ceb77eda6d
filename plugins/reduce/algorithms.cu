#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>
#include <kerndock/algorithms.cuh>
#include <limits>

#include "algorithms.hpp"
#include "widening_scan.cuh"

namespace reduce {
namespace {

using kerndock::Call;
using kerndock::with_scratch;

/// An older CUB would cut the count of a scan or a selection down to an int.
int64_t checked(int64_t count) {
  if (CUB_VERSION < 200800 && count > std::numeric_limits<int>::max()) {
    throw std::invalid_argument(
        "2^31 elements or more need a plugin built with CUDA 12.9 or later");
  }
  return count;
}

}  // namespace

template <class T, class Result>
void cub_sum(Call& call, const T* x, int64_t count, Result* out) {
  using Total = Accumulator<Result>;
  with_scratch(call, [&](void* storage, size_t& bytes) {
    return cub::DeviceReduce::Reduce(storage, bytes, x, out, count, cuda::std::plus<>{}, Total{0},
                                     call.stream());
  });
}

template <class T, class Result>
void cub_scan(Call& call, const T* x, int64_t count, Result* out) {
  if constexpr (std::is_same_v<T, Accumulator<Result>>) {
    with_scratch(call, [&](void* storage, size_t& bytes) {
      return cub::DeviceScan::InclusiveSum(storage, bytes, x, out, checked(count), call.stream());
    });
  } else {
    widening_scan(call, x, count, out);
  }
}

template <class T>
void cub_extreme(Call& call, const T* x, int64_t count, Extreme pick, T start, T* out) {
  with_scratch(call, [&](void* storage, size_t& bytes) {
    return cub::DeviceReduce::Reduce(storage, bytes, x, out, count, pick, start, call.stream());
  });
}

template <class Word>
void cub_select(Call& call, const Word* x, const uint8_t* mask, int64_t count, Word* out,
                int64_t* selected) {
  with_scratch(call, [&](void* storage, size_t& bytes) {
    return cub::DeviceSelect::Flagged(storage, bytes, x, mask, out, selected, checked(count),
                                      call.stream());
  });
}

template void cub_sum(Call&, const float*, int64_t, float*);
template void cub_sum(Call&, const double*, int64_t, double*);
template void cub_sum(Call&, const uint8_t*, int64_t, uint64_t*);
template void cub_sum(Call&, const int32_t*, int64_t, uint64_t*);
template void cub_sum(Call&, const uint32_t*, int64_t, uint64_t*);
template void cub_sum(Call&, const uint64_t*, int64_t, uint64_t*);

template void cub_scan(Call&, const float*, int64_t, float*);
template void cub_scan(Call&, const double*, int64_t, double*);
template void cub_scan(Call&, const uint8_t*, int64_t, uint64_t*);
template void cub_scan(Call&, const int32_t*, int64_t, uint64_t*);
template void cub_scan(Call&, const uint32_t*, int64_t, uint64_t*);
template void cub_scan(Call&, const uint64_t*, int64_t, uint64_t*);

template void cub_extreme(Call&, const float*, int64_t, Extreme, float, float*);
template void cub_extreme(Call&, const double*, int64_t, Extreme, double, double*);
template void cub_extreme(Call&, const uint8_t*, int64_t, Extreme, uint8_t, uint8_t*);
template void cub_extreme(Call&, const int32_t*, int64_t, Extreme, int32_t, int32_t*);
template void cub_extreme(Call&, const uint32_t*, int64_t, Extreme, uint32_t, uint32_t*);
template void cub_extreme(Call&, const int64_t*, int64_t, Extreme, int64_t, int64_t*);

template void cub_select(Call&, const uint8_t*, const uint8_t*, int64_t, uint8_t*, int64_t*);
template void cub_select(Call&, const uint32_t*, const uint8_t*, int64_t, uint32_t*, int64_t*);
template void cub_select(Call&, const uint64_t*, const uint8_t*, int64_t, uint64_t*, int64_t*);

}  // namespace reduce
