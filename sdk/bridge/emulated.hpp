#pragma once

#include <cuda_runtime_api.h>

namespace kerndock::bridge {

/// The runtime's functions as the emulator offers them; any that is not here is refused by name.
/// Work is done by the time it is enqueued, so streams and events have nothing to order.
struct Emulated {
  // Errors and the device: emulated_device.cpp
  static cudaError_t cudaGetLastError();
  static cudaError_t cudaPeekAtLastError();
  static cudaError_t cudaGetDevice(int* device);
  static cudaError_t cudaGetDeviceCount(int* count);
  static cudaError_t cudaSetDevice(int device);
  static cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device);
  static cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device);
  static cudaError_t cudaRuntimeGetVersion(int* version);
  static cudaError_t cudaDriverGetVersion(int* version) { return cudaRuntimeGetVersion(version); }
  static cudaError_t cudaDeviceSynchronize();
  static cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache /*config*/) { return cudaSuccess; }

  // Streams and events: emulated_device.cpp
  static cudaError_t cudaStreamCreate(cudaStream_t* stream);
  static cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
    return cudaStreamCreate(stream);
  }
  static cudaError_t cudaStreamDestroy(cudaStream_t /*stream*/) { return cudaSuccess; }
  static cudaError_t cudaStreamSynchronize(cudaStream_t /*stream*/) {
    return cudaDeviceSynchronize();
  }
  static cudaError_t cudaStreamQuery(cudaStream_t /*stream*/) { return cudaSuccess; }
  static cudaError_t cudaStreamWaitEvent(cudaStream_t, cudaEvent_t, unsigned) {
    return cudaSuccess;
  }
  static cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status);
  static cudaError_t cudaEventCreate(cudaEvent_t* event);
  static cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned /*flags*/) {
    return cudaEventCreate(event);
  }
  static cudaError_t cudaEventDestroy(cudaEvent_t event);
  static cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream);
  static cudaError_t cudaEventSynchronize(cudaEvent_t /*event*/) { return cudaSuccess; }
  static cudaError_t cudaEventQuery(cudaEvent_t /*event*/) { return cudaSuccess; }
  static cudaError_t cudaEventElapsedTime(float* ms, cudaEvent_t start, cudaEvent_t end);

  // Kernels: emulated_kernels.cpp
  static cudaError_t cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                                      size_t shared, cudaStream_t stream);
  static cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* configuration,
                                         const void* kernel, void** arguments);
  static cudaError_t cudaGetKernel(cudaKernel_t* handle, const void* kernel);
  static cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* kernel);
  static cudaError_t cudaFuncSetAttribute(const void*, cudaFuncAttribute, int) {
    return cudaSuccess;
  }
  static cudaError_t cudaFuncSetCacheConfig(const void*, cudaFuncCache) { return cudaSuccess; }
  static cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* kernel,
                                                                   int block, size_t shared);
  static cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
      int* blocks, const void* kernel, int block, size_t shared, unsigned /*flags*/) {
    return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, kernel, block, shared);
  }

  // Memory: emulated_memory.cpp. The host can reach all of it, so one kind serves for every kind.
  static cudaError_t cudaMalloc(void** address, size_t bytes);
  static cudaError_t cudaMallocAsync(void** address, size_t bytes, cudaStream_t /*stream*/) {
    return cudaMalloc(address, bytes);
  }
  static cudaError_t cudaMallocManaged(void** address, size_t bytes, unsigned /*flags*/) {
    return cudaMalloc(address, bytes);
  }
  static cudaError_t cudaMallocHost(void** address, size_t bytes) {
    return cudaMalloc(address, bytes);
  }
  static cudaError_t cudaHostAlloc(void** address, size_t bytes, unsigned /*flags*/) {
    return cudaMalloc(address, bytes);
  }
  static cudaError_t cudaMallocPitch(void** address, size_t* pitch, size_t width, size_t height);
  static cudaError_t cudaHostGetDevicePointer(void** device, void* host, unsigned flags);
  static cudaError_t cudaFree(void* address);
  static cudaError_t cudaFreeAsync(void* address, cudaStream_t /*stream*/) {
    return cudaFree(address);
  }
  static cudaError_t cudaFreeHost(void* address) { return cudaFree(address); }
  static cudaError_t cudaMemGetInfo(size_t* free_bytes, size_t* total_bytes);
  static cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes,
                                              const void* address);
  static cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind);
  static cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                                     cudaStream_t /*stream*/) {
    return cudaMemcpy(to, from, bytes, kind);
  }
  static cudaError_t cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                                  size_t width, size_t height, cudaMemcpyKind kind);
  static cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from,
                                       size_t from_pitch, size_t width, size_t height,
                                       cudaMemcpyKind kind, cudaStream_t /*stream*/) {
    return cudaMemcpy2D(to, to_pitch, from, from_pitch, width, height, kind);
  }
  static cudaError_t cudaMemset(void* to, int value, size_t bytes);
  static cudaError_t cudaMemsetAsync(void* to, int value, size_t bytes, cudaStream_t /*stream*/) {
    return cudaMemset(to, value, bytes);
  }
  static cudaError_t cudaGetSymbolAddress(void** address, const void* symbol);
  static cudaError_t cudaGetSymbolSize(size_t* bytes, const void* symbol);
  static cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* from, size_t bytes,
                                        size_t offset, cudaMemcpyKind kind);
  static cudaError_t cudaMemcpyToSymbolAsync(const void* symbol, const void* from, size_t bytes,
                                             size_t offset, cudaMemcpyKind kind,
                                             cudaStream_t /*stream*/) {
    return cudaMemcpyToSymbol(symbol, from, bytes, offset, kind);
  }
  static cudaError_t cudaMemcpyFromSymbol(void* to, const void* symbol, size_t bytes, size_t offset,
                                          cudaMemcpyKind kind);
  static cudaError_t cudaMemcpyFromSymbolAsync(void* to, const void* symbol, size_t bytes,
                                               size_t offset, cudaMemcpyKind kind,
                                               cudaStream_t /*stream*/) {
    return cudaMemcpyFromSymbol(to, symbol, bytes, offset, kind);
  }
};

}  // namespace kerndock::bridge
