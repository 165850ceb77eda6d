/// An elementwise kernel at the memory's full speed, for any function.
#pragma once

#include <algorithm>
#include <kerndock/call.hpp>
#include <kerndock/tensor.hpp>

namespace kerndock {
namespace detail {

template <class T, int Width>
struct alignas(Width == 1 ? alignof(T) : sizeof(T) * Width) Pack {
  T items[Width];
};

template <int Width, class Result, class Function, class... Inputs>
__device__ Pack<Result, Width> map_pack(const Function& function, Pack<Inputs, Width>... inputs) {
  Pack<Result, Width> result;
#pragma unroll
  for (int item = 0; item < Width; ++item) result.items[item] = function(inputs.items[item]...);
  return result;
}

/// From sm_90 on, a kernel may be started while the one before it still runs, which hides the time
/// that starting takes. This waits for that one's results; no access may come before it.
template <class... Inputs>
__device__ void await_earlier_kernels([[maybe_unused]] bool has_work,
                                      [[maybe_unused]] const Inputs*... first_inputs) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  // Later kernels' waiting blocks are in the way of a larger grid.
  if (gridDim.x <= 16) {
    asm volatile("griddepcontrol.launch_dependents;");
    // L2 is coherent, so this reads nothing early. It has the addresses ready.
    [[maybe_unused]] const auto prefetch = [](const void* address) {
      asm volatile("prefetch.global.L2 [%0];" ::"l"(__cvta_generic_to_global(address)));
    };
    if (has_work) (prefetch(first_inputs), ...);
  }
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

template <int Width, class Function, class Result, class... Inputs>
__global__ void transform_kernel(Function function, int64_t count, Result* out,
                                 const Inputs*... inputs) {
  const int64_t first = blockIdx.x * int64_t{blockDim.x} + threadIdx.x;
  const int64_t stride = gridDim.x * int64_t{blockDim.x};
  const int64_t packs = count / Width;
  await_earlier_kernels(first < packs, inputs + first * Width...);
#pragma unroll 1
  for (int64_t i = first; i < packs; i += stride) {
    reinterpret_cast<Pack<Result, Width>*>(out)[i] = map_pack<Width, Result>(
        function, reinterpret_cast<const Pack<Inputs, Width>*>(inputs)[i]...);
  }
  if constexpr (Width > 1) {
#pragma unroll 1
    for (int64_t i = packs * Width + first; i < count; i += stride) out[i] = function(inputs[i]...);
  }
}

template <int Width, class Function, class Result, class... Inputs>
void launch_transform(Call& call, Function function, int64_t count, Result* out,
                      const Inputs*... inputs) {
  const auto [grid, block] = call.launch_for_loop(ceil_div<int64_t>(count, Width));
  auto* kernel = transform_kernel<Width, Function, Result, Inputs...>;
  cudaLaunchAttribute early{};
  early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  early.val.programmaticStreamSerializationAllowed = 1;
  // The bridge drops the attribute where the kernel has no wait. With MSVC it sees no launch.
#ifdef _MSC_VER
  constexpr unsigned attribute_count = 0;
#else
  constexpr unsigned attribute_count = 1;
#endif
  const cudaLaunchConfig_t launch{grid, block, 0, call.stream(), &early, attribute_count};
  cudaLaunchKernelEx(&launch, kernel, function, count, out, inputs...);
}

template <int Width, class T>
bool holds_packs(const T* address) {
  return reinterpret_cast<uintptr_t>(address) % (sizeof(T) * Width) == 0;
}

}  // namespace detail

/// Sets `out[i] = function(inputs[i]...)`, with 16-byte accesses where the tensors' addresses
/// allow. `function` is a __device__ lambda or function object; `out` may be one of the inputs.
template <class Function, class Result, class... Inputs>
void transform(Call& call, Function function, Tensor<Result> out, Tensor<Inputs>... inputs) {
  if (((inputs.size() != out.size()) || ...)) {
    throw std::invalid_argument("the tensors must have as many elements as each other");
  }
  constexpr int width = 16 / std::max({sizeof(Result), sizeof(Inputs)...});
  if (detail::holds_packs<width>(out.data()) &&
      (detail::holds_packs<width>(inputs.data()) && ...)) {
    detail::launch_transform<width>(call, function, out.size(), out.data(), inputs.data()...);
  } else {
    detail::launch_transform<1>(call, function, out.size(), out.data(), inputs.data()...);
  }
}

}  // namespace kerndock
