#pragma once

#include "api/host.hpp"

namespace kerndock::api {

/// These two functions copy between the application's host memory and the device, after the work
/// that is already on the stream. The copy has ended when they return.
void upload(Host& host, device::Stream& stream, std::span<const std::byte> from, bool pinned,
            std::byte* to);
void download(Host& host, device::Stream& stream, const std::byte* from, std::span<std::byte> to,
              bool pinned);

/// Device memory that the library has allocated for the application. A kerndock_buffer_handle
/// points to one.
class Buffer {
 public:
  Buffer(HostPtr host, TensorType type);
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;

  Host& host() const { return *host_; }
  const kerndock_tensor& tensor() const { return tensor_; }
  /// These two functions copy a range of the buffer's bytes after the work on the application's
  /// `stream`, and wait for the copy.
  void upload(size_t offset, const void* from, size_t bytes, void* stream);
  void download(size_t offset, void* to, size_t bytes, void* stream);

  /// Waits for the whole device, and then frees the memory. Either this or release_after() must be
  /// called before the destructor.
  void release();
  /// Frees the memory after the work that is already on `stream`, without waiting.
  void release_after(void* stream);

 private:
  /// Returns the address of a range of bytes, and refuses a range that does not fit the buffer.
  std::byte* range(size_t offset, size_t bytes) const;

  HostPtr host_;
  TensorType type_;
  device::Memory memory_;
  kerndock_tensor tensor_{};
};

}  // namespace kerndock::api

/// The C API's name for a Buffer.
struct kerndock_buffer_object : kerndock::api::Buffer {
  using Buffer::Buffer;
};
