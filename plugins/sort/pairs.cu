#include <cub/device/device_radix_sort.cuh>
#include <kerndock/algorithms.cuh>
#include <limits>

#include "nans.cuh"

namespace sort {

using kerndock::Call;

/// CUB's inputs may not be its outputs.
template <class T>
const T* apart_from(Call& call, const T* input, int64_t count, void* out_keys, void* out_values) {
  if (input != out_keys && input != out_values) return input;
  T* copy = call.scratch<T>(count);
  kerndock::check(
      cudaMemcpyAsync(copy, input, count * sizeof(T), cudaMemcpyDeviceToDevice, call.stream()));
  return copy;
}

template <class Key, class Value>
void sort_pairs(Call& call, const Key* keys, const Value* values, int64_t count, Key* out_keys,
                Value* out_values) {
  keys = apart_from(call, keys, count, out_keys, out_values);
  values = apart_from(call, values, count, out_keys, out_values);
  const auto sort = [&](auto items) {
    kerndock::with_scratch(call, [&](void* storage, size_t& bytes) {
      return cub::DeviceRadixSort::SortPairs(storage, bytes, keys, out_keys, values, out_values,
                                             items, 0, 8 * sizeof(Key), call.stream());
    });
  };
  // CUB compiles its kernels anew for each type of count. Only the smallest pairs gain much by it.
  using ShortCount = std::conditional_t<sizeof(Key) + sizeof(Value) == 8, int32_t, int64_t>;
  count <= std::numeric_limits<ShortCount>::max() ? sort(static_cast<ShortCount>(count))
                                                  : sort(count);
  move_nans_last(call, count, out_keys, out_values);
}

template void sort_pairs(Call&, const float*, const uint32_t*, int64_t, float*, uint32_t*);
template void sort_pairs(Call&, const float*, const uint64_t*, int64_t, float*, uint64_t*);
template void sort_pairs(Call&, const double*, const uint32_t*, int64_t, double*, uint32_t*);
template void sort_pairs(Call&, const double*, const uint64_t*, int64_t, double*, uint64_t*);
template void sort_pairs(Call&, const int32_t*, const uint32_t*, int64_t, int32_t*, uint32_t*);
template void sort_pairs(Call&, const int32_t*, const uint64_t*, int64_t, int32_t*, uint64_t*);
template void sort_pairs(Call&, const int64_t*, const uint32_t*, int64_t, int64_t*, uint32_t*);
template void sort_pairs(Call&, const int64_t*, const uint64_t*, int64_t, int64_t*, uint64_t*);
template void sort_pairs(Call&, const uint32_t*, const uint32_t*, int64_t, uint32_t*, uint32_t*);
template void sort_pairs(Call&, const uint32_t*, const uint64_t*, int64_t, uint32_t*, uint64_t*);

}  // namespace sort
