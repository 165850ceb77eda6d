#include "direct_launch.hpp"

#include <cuda.h>
#include <dlfcn.h>

#include <algorithm>
#include <iterator>
#include <span>

#include "current.hpp"
#include "registry.hpp"

namespace kerndock::bridge {
namespace {

/// The host has opened the driver, and never closes it.
decltype(&cuLaunchKernelEx) find_launcher() {
  void* driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
  if (driver == nullptr) return nullptr;
  return reinterpret_cast<decltype(&cuLaunchKernelEx)>(dlsym(driver, "cuLaunchKernelEx"));
}

CUfunction function_on(int32_t gpu, const void* kernel) {
  Registry::KernelOnGpu* known = registry().kernel_on(gpu, kernel);
  if (known == nullptr) return nullptr;
  if (known->function == nullptr) {
    int active = -1;  // the plugin may have turned to another GPU
    cudaFunction_t found = nullptr;
    if (cudaGetDevice(&active) != cudaSuccess || active != gpu) return nullptr;
    if (cudaGetFuncBySymbol(&found, kernel) != cudaSuccess) return nullptr;
    known->function = found;
  }
  return static_cast<CUfunction>(known->function.load());
}

/// Zero if the runtime cannot tell, in which case the launch will fail with the reason.
int ptx_version_of(const void* kernel) {
  const kerndock_call* call = current().call;
  Registry::KernelOnGpu* known =
      call != nullptr ? registry().kernel_on(call->device_index, kernel) : nullptr;
  if (known != nullptr && known->ptx_version != 0) return known->ptx_version;
  cudaFuncAttributes attributes{};
  if (cudaFuncGetAttributes(&attributes, kernel) != cudaSuccess) return 0;
  if (known != nullptr) known->ptx_version = attributes.ptxVersion;
  return attributes.ptxVersion;
}

bool is_programmatic(const cudaLaunchAttribute& attribute) {
  return attribute.id == cudaLaunchAttributeProgrammaticStreamSerialization;
}

/// This is inlined because a launch takes longer for each stack frame that is open around it.
[[gnu::always_inline]] inline bool give_to_driver(const cudaLaunchConfig_t* configuration,
                                                  const void* kernel, void** arguments) {
  const kerndock_call* call = current().call;
  if (call == nullptr || call->device_kind != KERNDOCK_DEVICE_CUDA) return false;
  static const auto launch = find_launcher();
  auto* const stream = static_cast<cudaStream_t>(call->stream);
  if (launch == nullptr || call_stream(configuration->stream) != stream) return false;
  CUfunction function = function_on(call->device_index, kernel);
  if (function == nullptr || configuration->dynamicSmemBytes > UINT32_MAX) return false;

  static_assert(sizeof(CUlaunchAttribute) == sizeof(cudaLaunchAttribute));
  const dim3 grid = configuration->gridDim;
  const dim3 block = configuration->blockDim;
  const CUlaunchConfig translated{grid.x,
                                  grid.y,
                                  grid.z,
                                  block.x,
                                  block.y,
                                  block.z,
                                  static_cast<unsigned>(configuration->dynamicSmemBytes),
                                  stream,
                                  reinterpret_cast<CUlaunchAttribute*>(configuration->attrs),
                                  configuration->numAttrs};
  return launch(&translated, function, arguments, nullptr) == CUDA_SUCCESS;
}

}  // namespace

SafeLaunch::SafeLaunch(const cudaLaunchConfig_t& asked, const void* kernel)
    : configuration_(asked) {
  constexpr int first_version_with_wait = 90;
  const std::span attributes(asked.attrs, asked.numAttrs);
  if (std::ranges::none_of(attributes, is_programmatic)) return;
  const kerndock_call* call = current().call;
  const bool on_gpu = call != nullptr ? call->device_kind == KERNDOCK_DEVICE_CUDA : use_runtime();
  if (on_gpu && ptx_version_of(kernel) >= first_version_with_wait) return;
  std::ranges::remove_copy_if(attributes, std::back_inserter(kept_), is_programmatic);
  configuration_.attrs = kept_.data();
  configuration_.numAttrs = static_cast<unsigned>(kept_.size());
}

bool launch_directly(const cudaLaunchConfig_t* configuration, const void* kernel,
                     void** arguments) {
  return give_to_driver(configuration, kernel, arguments);
}

bool launch_directly(const void* kernel, dim3 grid, dim3 block, void** arguments, size_t shared,
                     cudaStream_t stream) {
  const cudaLaunchConfig_t configuration{grid, block, shared, stream, nullptr, 0};
  return give_to_driver(&configuration, kernel, arguments);
}

}  // namespace kerndock::bridge
