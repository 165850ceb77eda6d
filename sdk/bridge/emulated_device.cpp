#include <chrono>
#include <string_view>
#include <utility>

#include "current.hpp"
#include "emulated.hpp"

namespace kerndock::bridge {
namespace {

using Instant = std::chrono::steady_clock::time_point;

Instant& instant_of(cudaEvent_t event) { return *reinterpret_cast<Instant*>(event); }

template <class Field>
void query(Field& field, cudaDeviceAttr attribute) {
  int value = 0;
  Emulated::cudaDeviceGetAttribute(&value, attribute, 0);
  field = static_cast<Field>(value);
}

}  // namespace

cudaError_t Emulated::cudaGetLastError() {
  return std::exchange(current().last_error, cudaSuccess);
}

cudaError_t Emulated::cudaPeekAtLastError() { return current().last_error; }

cudaError_t Emulated::cudaGetDevice(int* device) {
  *device = 0;
  return cudaSuccess;
}

cudaError_t Emulated::cudaGetDeviceCount(int* count) {
  *count = 1;
  return cudaSuccess;
}

cudaError_t Emulated::cudaSetDevice(int device) {
  return device == 0 ? cudaSuccess : current().last_error = cudaErrorInvalidDevice;
}

cudaError_t Emulated::cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int /*device*/) {
  return ask_host(&kerndock_host::device_attribute, int32_t{attribute}, value);
}

cudaError_t Emulated::cudaGetDeviceProperties(cudaDeviceProp* properties, int /*device*/) {
  cudaDeviceProp& out = *properties = {};
  std::string_view("Kerndock emu").copy(out.name, sizeof out.name - 1);
  query(out.major, cudaDevAttrComputeCapabilityMajor);
  query(out.minor, cudaDevAttrComputeCapabilityMinor);
  query(out.multiProcessorCount, cudaDevAttrMultiProcessorCount);
  query(out.warpSize, cudaDevAttrWarpSize);
  query(out.maxThreadsPerBlock, cudaDevAttrMaxThreadsPerBlock);
  query(out.maxThreadsPerMultiProcessor, cudaDevAttrMaxThreadsPerMultiProcessor);
  query(out.maxBlocksPerMultiProcessor, cudaDevAttrMaxBlocksPerMultiprocessor);
  query(out.maxThreadsDim[0], cudaDevAttrMaxBlockDimX);
  query(out.maxThreadsDim[1], cudaDevAttrMaxBlockDimY);
  query(out.maxThreadsDim[2], cudaDevAttrMaxBlockDimZ);
  query(out.maxGridSize[0], cudaDevAttrMaxGridDimX);
  query(out.maxGridSize[1], cudaDevAttrMaxGridDimY);
  query(out.maxGridSize[2], cudaDevAttrMaxGridDimZ);
  query(out.sharedMemPerBlock, cudaDevAttrMaxSharedMemoryPerBlock);
  query(out.sharedMemPerBlockOptin, cudaDevAttrMaxSharedMemoryPerBlockOptin);
  query(out.sharedMemPerMultiprocessor, cudaDevAttrMaxSharedMemoryPerMultiprocessor);
  query(out.totalConstMem, cudaDevAttrTotalConstantMemory);
  query(out.regsPerBlock, cudaDevAttrMaxRegistersPerBlock);
  query(out.regsPerMultiprocessor, cudaDevAttrMaxRegistersPerMultiprocessor);
  query(out.unifiedAddressing, cudaDevAttrUnifiedAddressing);
  query(out.managedMemory, cudaDevAttrManagedMemory);
  size_t free_bytes = 0;
  return cudaMemGetInfo(&free_bytes, &out.totalGlobalMem);
}

cudaError_t Emulated::cudaRuntimeGetVersion(int* version) {
  *version = CUDART_VERSION;
  return cudaSuccess;
}

/// There is never work to wait for, but the host has to know of a wait while it records a graph.
cudaError_t Emulated::cudaDeviceSynchronize() { return ask_host(&kerndock_host::synchronize); }

cudaError_t Emulated::cudaStreamCreate(cudaStream_t* stream) {
  *stream = cudaStreamPerThread;
  return cudaSuccess;
}

cudaError_t Emulated::cudaStreamIsCapturing(cudaStream_t /*stream*/,
                                            cudaStreamCaptureStatus* status) {
  *status = cudaStreamCaptureStatusNone;
  return cudaSuccess;
}

cudaError_t Emulated::cudaEventCreate(cudaEvent_t* event) {
  *event = reinterpret_cast<cudaEvent_t>(new Instant());
  return cudaSuccess;
}

cudaError_t Emulated::cudaEventDestroy(cudaEvent_t event) {
  delete reinterpret_cast<Instant*>(event);
  return cudaSuccess;
}

cudaError_t Emulated::cudaEventRecord(cudaEvent_t event, cudaStream_t /*stream*/) {
  instant_of(event) = std::chrono::steady_clock::now();
  return cudaSuccess;
}

cudaError_t Emulated::cudaEventElapsedTime(float* ms, cudaEvent_t start, cudaEvent_t end) {
  *ms = std::chrono::duration<float, std::milli>(instant_of(end) - instant_of(start)).count();
  return cudaSuccess;
}

}  // namespace kerndock::bridge
