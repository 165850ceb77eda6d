#include <cuda.h>

#include <algorithm>

#include "current.hpp"
#include "emulated.hpp"
#include "registry.hpp"

namespace kerndock::bridge {
namespace {

cudaError_t unknown_kernel() { return current().last_error = cudaErrorInvalidDeviceFunction; }

int device_limit(cudaDeviceAttr attribute) {
  int value = 0;
  Emulated::cudaDeviceGetAttribute(&value, attribute, 0);
  return value;
}

}  // namespace

cudaError_t Emulated::cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                                       size_t shared, cudaStream_t /*stream*/) {
  const auto entry = registry().find(kernel);
  if (!entry) return unknown_kernel();
  const kerndock_launch launch{{grid.x, grid.y, grid.z}, {block.x, block.y, block.z}, shared};
  return ask_host(&kerndock_host::launch, entry->image, entry->name, &launch, arguments);
}

cudaError_t Emulated::cudaLaunchKernelExC(const cudaLaunchConfig_t* configuration,
                                          const void* kernel, void** arguments) {
  for (unsigned index = 0; index < configuration->numAttrs; ++index) {
    const cudaLaunchAttribute& attribute = configuration->attrs[index];
    if (attribute.id == cudaLaunchAttributeClusterDimension ||
        (attribute.id == cudaLaunchAttributeCooperative && attribute.val.cooperative != 0)) {
      return refuse("cudaLaunchKernelEx with clusters or a cooperative grid");
    }
  }
  return cudaLaunchKernel(kernel, configuration->gridDim, configuration->blockDim, arguments,
                          configuration->dynamicSmemBytes, configuration->stream);
}

cudaError_t Emulated::cudaGetKernel(cudaKernel_t* handle, const void* kernel) {
  *handle = static_cast<cudaKernel_t>(const_cast<void*>(kernel));
  return cudaSuccess;
}

cudaError_t Emulated::cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* kernel) {
  const auto entry = registry().find(kernel);
  if (!entry) return unknown_kernel();
  cudaError_t status = cudaSuccess;
  const auto query = [&](CUfunction_attribute attribute) {
    int32_t value = 0;
    if (status == cudaSuccess) {
      status = ask_host(&kerndock_host::kernel_attribute, entry->image, entry->name,
                        int32_t{attribute}, &value);
    }
    return value;
  };
  *attributes = {};
  attributes->maxThreadsPerBlock = query(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  attributes->sharedSizeBytes = query(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
  attributes->maxDynamicSharedSizeBytes = query(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
  attributes->numRegs = query(CU_FUNC_ATTRIBUTE_NUM_REGS);
  // CUB picks its host code's tuning by this, so it must be that of the PTX that really runs.
  attributes->ptxVersion = query(CU_FUNC_ATTRIBUTE_PTX_VERSION);
  attributes->binaryVersion = query(CU_FUNC_ATTRIBUTE_BINARY_VERSION);
  return status;
}

cudaError_t Emulated::cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* kernel,
                                                                    int block, size_t shared) {
  cudaFuncAttributes attributes{};
  if (const cudaError_t status = cudaFuncGetAttributes(&attributes, kernel)) return status;
  if (block <= 0) return current().last_error = cudaErrorInvalidValue;
  const size_t bytes = std::max<size_t>(attributes.sharedSizeBytes + shared, 1);
  *blocks = std::min(
      {device_limit(cudaDevAttrMaxBlocksPerMultiprocessor),
       device_limit(cudaDevAttrMaxThreadsPerMultiProcessor) / block,
       static_cast<int>(device_limit(cudaDevAttrMaxSharedMemoryPerMultiprocessor) / bytes)});
  return cudaSuccess;
}

}  // namespace kerndock::bridge
