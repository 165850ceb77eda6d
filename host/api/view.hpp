#pragma once

#include <kerndock/host.h>

#include "core/strides.hpp"
#include "device/device.hpp"

namespace kerndock::api {

/// A tensor of the application's whose type, layout and location have been checked. The view does
/// not own the memory.
struct View {
  TensorType type;
  /// The first element.
  std::byte* data = nullptr;
  /// It is empty for a dense, row-major array.
  Shape strides;
  /// It has no bytes if the array is empty or has no memory.
  ByteSpan span;
  bool has_memory = false;
  bool on_host = false;
  bool pinned = false;

  std::byte* lowest() const { return data - span.before; }
  bool is_dense() const { return strides.empty(); }
  StridedArray strided() const { return {data, type, strides}; }

  /// Checks `tensor` and makes this a view of it, reusing the view's storage. After an error, the
  /// view must not be used.
  void assign(const kerndock_tensor& tensor, device::Device& device);
  bool overlaps(const View& other) const;
  bool is_same_array(const View& other) const;
};

/// Checks a dtype and a shape from the C API, and stores them in `into`.
void read_type(kerndock_dtype dtype, int32_t rank, const int64_t* shape, TensorType& into);

/// Returns KERNDOCK_DEVICE_CUDA or KERNDOCK_DEVICE_EMU.
int32_t kind_code(const device::Info& info);

/// Returns whether memory that the application gives as host memory is pinned, and refuses it if it
/// is on a GPU. The caller must hold a ContextGuard.
bool check_host_memory(device::Device& device, const void* address, size_t bytes);

}  // namespace kerndock::api
