#pragma once

#include "api/host.hpp"

namespace kerndock::api {

/// These copy between the caller's host memory and the device, after the work on the stream. They
/// have ended when they return.
void upload(Host& host, device::Stream& stream, std::span<const std::byte> from, bool pinned,
            std::byte* to);
void download(Host& host, device::Stream& stream, const std::byte* from, std::span<std::byte> to,
              bool pinned);

/// What a kerndock_buffer_handle is.
class Buffer {
 public:
  Buffer(HostPtr host, TensorType type);
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;

  Host& host() const { return *host_; }
  const kerndock_tensor& tensor() const { return tensor_; }
  void upload(size_t offset, const void* from, size_t bytes, void* stream);
  void download(size_t offset, void* to, size_t bytes, void* stream);

  /// One of these comes before the destructor.
  void release();
  void release_after(void* stream);

 private:
  std::byte* range(size_t offset, size_t bytes) const;

  HostPtr host_;
  TensorType type_;
  device::Memory memory_;
  kerndock_tensor tensor_{};
};

}  // namespace kerndock::api

struct kerndock_buffer_object : kerndock::api::Buffer {
  using Buffer::Buffer;
};
