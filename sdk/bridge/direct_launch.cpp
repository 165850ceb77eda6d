#include "direct_launch.hpp"

#include <cuda.h>
#include <dlfcn.h>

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
  std::atomic<void*>* known = registry().function_on(gpu, kernel);
  if (known == nullptr) return nullptr;
  if (*known == nullptr) {
    int active = -1;  // the plugin may have turned to another GPU
    cudaFunction_t found = nullptr;
    if (cudaGetDevice(&active) != cudaSuccess || active != gpu) return nullptr;
    if (cudaGetFuncBySymbol(&found, kernel) != cudaSuccess) return nullptr;
    *known = found;
  }
  return static_cast<CUfunction>(known->load());
}

}  // namespace

bool launch_directly(const cudaLaunchConfig_t* configuration, const void* kernel,
                     void** arguments) {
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

bool launch_directly(const void* kernel, dim3 grid, dim3 block, void** arguments, size_t shared,
                     cudaStream_t stream) {
  const cudaLaunchConfig_t configuration{grid, block, shared, stream, nullptr, 0};
  return launch_directly(&configuration, kernel, arguments);
}

}  // namespace kerndock::bridge
