#include <thrust/sort.h>

#include <cub/device/device_radix_sort.cuh>
#include <kerndock/algorithms.cuh>

#include "nans.cuh"

namespace sort {

using kerndock::Call;

/// Thrust sorts only in place and CUB never does, so each is spared a copy. They share kernels.
template <class Key>
void sort_keys(Call& call, const Key* keys, int64_t count, Key* out) {
  if (keys == out) {
    thrust::stable_sort(kerndock::thrust_policy(call), out, out + count);
  } else {
    kerndock::with_scratch(call, [&](void* storage, size_t& bytes) {
      return cub::DeviceRadixSort::SortKeys(storage, bytes, keys, out, count, 0, 8 * sizeof(Key),
                                            call.stream());
    });
  }
  move_nans_last(call, count, out);
}

template void sort_keys(Call&, const float*, int64_t, float*);
template void sort_keys(Call&, const double*, int64_t, double*);
template void sort_keys(Call&, const int32_t*, int64_t, int32_t*);
template void sort_keys(Call&, const int64_t*, int64_t, int64_t*);
template void sort_keys(Call&, const uint32_t*, int64_t, uint32_t*);
template void sort_keys(Call&, const uint64_t*, int64_t, uint64_t*);

}  // namespace sort
