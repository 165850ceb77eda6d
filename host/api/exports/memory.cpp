// The functions of host.h for buffers and streams.

#include "api/buffer.hpp"
#include "api/c_boundary.hpp"
#include "api/view.hpp"

using namespace kerndock;
using namespace kerndock::api;
using OwnedBuffer = std::unique_ptr<kerndock_buffer_object>;

kerndock_result kerndock_buffer_create(kerndock_host_handle host, kerndock_dtype dtype,
                                       int32_t rank, const int64_t* shape,
                                       kerndock_buffer_handle* buffer) {
  return guarded([&] {
    kerndock_buffer_handle& handle = result(buffer, "buffer");
    TensorType type;
    read_type(dtype, rank, shape, type);
    handle = new kerndock_buffer_object(host_of(host), std::move(type));
  });
}

void kerndock_buffer_destroy(kerndock_buffer_handle buffer) {
  ending(buffer, [&] {
    if (!buffer->host().was_reset()) OwnedBuffer(buffer)->release();
  });
}

void kerndock_buffer_destroy_async(kerndock_buffer_handle buffer, void* stream) {
  ending(buffer, [&] {
    if (!buffer->host().was_reset()) OwnedBuffer(buffer)->release_after(stream);
  });
}

const kerndock_tensor* kerndock_buffer_tensor(kerndock_buffer_handle buffer) {
  return buffer != nullptr ? &buffer->tensor() : nullptr;
}

kerndock_result kerndock_buffer_upload(kerndock_buffer_handle buffer, uint64_t offset,
                                       const void* from, uint64_t bytes, void* stream) {
  return guarded([&] { non_null(buffer, "buffer")->upload(offset, from, bytes, stream); });
}

kerndock_result kerndock_buffer_download(kerndock_buffer_handle buffer, uint64_t offset, void* to,
                                         uint64_t bytes, void* stream) {
  return guarded([&] { non_null(buffer, "buffer")->download(offset, to, bytes, stream); });
}

kerndock_result kerndock_stream_create(kerndock_host_handle host, void** stream) {
  return guarded([&] {
    void*& handle = result(stream, "stream");
    device::Device& device = host_of(host)->device();
    const device::ContextGuard guard(device);
    handle = device.create_stream_handle();
  });
}

void kerndock_stream_destroy(kerndock_host_handle host, void* stream) {
  ending(stream, [&] {
    device::Device& device = host_of(host)->device();
    if (device.was_reset()) return;
    const device::ContextGuard guard(device);
    device.destroy_stream_handle(stream);
  });
}

kerndock_result kerndock_stream_synchronize(kerndock_host_handle host, void* stream) {
  return guarded([&] {
    device::Device& device = host_of(host)->device();
    const device::ContextGuard guard(device);
    host_of(host)->borrow_stream(stream)->synchronize();
  });
}

kerndock_result kerndock_stream_follow(kerndock_host_handle host, void* stream, void* earlier) {
  return guarded([&] {
    device::Device& device = host_of(host)->device();
    if (stream == earlier) return;
    const device::ContextGuard guard(device);
    const std::unique_ptr<device::Event> event = device.make_event(false);
    host_of(host)->borrow_stream(earlier)->record(*event);
    host_of(host)->borrow_stream(stream)->wait_for(*event);
  });
}
