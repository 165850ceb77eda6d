#include "device/transfer.hpp"

namespace kerndock::device {
namespace {

class DeviceSource final : public Source {
 public:
  DeviceSource(Device& device, const std::byte* address, TensorType type)
      : Source(std::move(type)), device_(device), address_(address) {}

  void read(size_t first, size_t count, void* to) const override {
    const size_t element = size_of(type().dtype);
    device_.download(address_ + first * element, count * element, to);
  }

 private:
  Device& device_;
  const std::byte* address_;
};

}  // namespace

void upload(Device& device, const Source& source, std::byte* to, platform::ThreadPool& pool) {
  device.synchronize();  // the memory may be another buffer's until the stream gets here
  const size_t element = size_of(source.type().dtype);
  pool.for_ranges(source.type().size(), piece_bytes / element, [&](size_t first, size_t count) {
    device.upload(to + first * element, count * element,
                  [&](void* piece) { source.read(first, count, piece); });
  });
}

SourcePtr device_source(Device& device, const std::byte* address, TensorType type) {
  return std::make_shared<DeviceSource>(device, address, std::move(type));
}

}  // namespace kerndock::device
