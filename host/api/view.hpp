#pragma once

#include <kerndock/host.h>

#include "core/tensor.hpp"
#include "device/device.hpp"

namespace kerndock::api {

/// The caller's memory, checked.
struct View {
  TensorType type;
  std::byte* data = nullptr;
  size_t bytes = 0;
  bool on_host = false;
  bool pinned = false;

  /// Takes on another tensor, allocating nothing. After an error it must not be used.
  void assign(const kerndock_tensor& tensor, device::Device& device);
  bool overlaps(const View& other) const;
};

void read_type(kerndock_dtype dtype, int32_t rank, const int64_t* shape, TensorType& into);

/// KERNDOCK_DEVICE_CUDA or KERNDOCK_DEVICE_EMU.
int32_t kind_code(const device::Info& info);

/// Refuses what the caller gives as host memory if it is a GPU's, and says whether it is pinned.
/// Within a ContextGuard.
bool check_host_memory(device::Device& device, const void* address, size_t bytes);

}  // namespace kerndock::api
