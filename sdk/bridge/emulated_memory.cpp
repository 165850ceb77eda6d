#include "current.hpp"
#include "emulated.hpp"
#include "registry.hpp"

namespace kerndock::bridge {
namespace {

constexpr size_t pitch_alignment = 512;

cudaError_t find_symbol(const void* symbol, void** address, uint64_t* bytes) {
  const auto entry = registry().find(symbol);
  if (!entry) return current().last_error = cudaErrorInvalidSymbol;
  return ask_host(&kerndock_host::symbol, entry->image, entry->name, address, bytes);
}

cudaError_t symbol_range(const void* symbol, size_t offset, size_t bytes, void** start) {
  uint64_t size = 0;
  if (const cudaError_t status = find_symbol(symbol, start, &size)) return status;
  if (offset > size || bytes > size - offset) return current().last_error = cudaErrorInvalidValue;
  *start = static_cast<char*>(*start) + offset;
  return cudaSuccess;
}

bool on_device(const void* address) {
  int32_t inside = 0;
  ask_host(&kerndock_host::locate, address, &inside);
  return inside != 0;
}

}  // namespace

cudaError_t Emulated::cudaMalloc(void** address, size_t bytes) {
  return ask_host(&kerndock_host::allocate, uint64_t{bytes}, address);
}

cudaError_t Emulated::cudaMallocPitch(void** address, size_t* pitch, size_t width, size_t height) {
  *pitch = (width + pitch_alignment - 1) / pitch_alignment * pitch_alignment;
  return cudaMalloc(address, *pitch * height);
}

cudaError_t Emulated::cudaHostGetDevicePointer(void** device, void* host, unsigned /*flags*/) {
  *device = host;
  return on_device(host) ? cudaSuccess : current().last_error = cudaErrorInvalidValue;
}

cudaError_t Emulated::cudaFree(void* address) {
  return address == nullptr ? cudaSuccess : ask_host(&kerndock_host::release, address);
}

cudaError_t Emulated::cudaMemGetInfo(size_t* free_bytes, size_t* total_bytes) {
  return ask_host(&kerndock_host::device_memory, free_bytes, total_bytes);
}

cudaError_t Emulated::cudaPointerGetAttributes(cudaPointerAttributes* attributes,
                                               const void* address) {
  *attributes = {};
  if (on_device(address)) {
    attributes->type = cudaMemoryTypeDevice;
    attributes->devicePointer = const_cast<void*>(address);
  } else {
    attributes->type = cudaMemoryTypeUnregistered;
    attributes->hostPointer = const_cast<void*>(address);
  }
  return cudaSuccess;
}

cudaError_t Emulated::cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  if (bytes == 0) return cudaSuccess;
  const bool writes_device = kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToDevice;
  const bool reads_device = kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyDeviceToDevice;
  if ((writes_device && !on_device(to)) || (reads_device && !on_device(from))) {
    fail(KERNDOCK_FAILED,
         "cudaMemcpy was given host memory where its direction says device memory");
    return current().last_error = cudaErrorInvalidValue;
  }
  return ask_host(&kerndock_host::copy, to, from, uint64_t{bytes});
}

cudaError_t Emulated::cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                                   size_t width, size_t height, cudaMemcpyKind kind) {
  if (width > to_pitch || width > from_pitch) {
    return current().last_error = cudaErrorInvalidPitchValue;
  }
  for (size_t row = 0; row < height; ++row) {
    const cudaError_t status =
        cudaMemcpy(static_cast<char*>(to) + row * to_pitch,
                   static_cast<const char*>(from) + row * from_pitch, width, kind);
    if (status != cudaSuccess) return status;
  }
  return cudaSuccess;
}

cudaError_t Emulated::cudaMemset(void* to, int value, size_t bytes) {
  const auto byte = static_cast<unsigned char>(value);
  return ask_host(&kerndock_host::fill, to, &byte, uint64_t{1}, uint64_t{bytes});
}

cudaError_t Emulated::cudaGetSymbolAddress(void** address, const void* symbol) {
  return symbol_range(symbol, 0, 0, address);
}

cudaError_t Emulated::cudaGetSymbolSize(size_t* bytes, const void* symbol) {
  void* address = nullptr;
  return find_symbol(symbol, &address, bytes);
}

cudaError_t Emulated::cudaMemcpyToSymbol(const void* symbol, const void* from, size_t bytes,
                                         size_t offset, cudaMemcpyKind kind) {
  void* start = nullptr;
  if (const cudaError_t status = symbol_range(symbol, offset, bytes, &start)) return status;
  return cudaMemcpy(start, from, bytes, kind);
}

cudaError_t Emulated::cudaMemcpyFromSymbol(void* to, const void* symbol, size_t bytes,
                                           size_t offset, cudaMemcpyKind kind) {
  void* start = nullptr;
  if (const cudaError_t status = symbol_range(symbol, offset, bytes, &start)) return status;
  return cudaMemcpy(to, start, bytes, kind);
}

}  // namespace kerndock::bridge
