#include "device/device.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"
#include "device/cuda/cuda_device.hpp"
#include "device/emu/emu_device.hpp"

namespace kerndock::device {

void Release::operator()(std::byte* address) const {
  device->release(address, bytes);
  device->used_ -= bytes;
}

void Module::check_shared(Device& device, const std::string& kernel, size_t bytes) {
  const size_t most = device.attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN) -
                      attribute(kernel, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
  if (bytes <= most) return;
  throw input_error("{} bytes of dynamic shared memory are too many; {} allows this kernel {}",
                    bytes, device.info().id(), most);
}

Memory Device::allocate(size_t bytes, const Label& label) {
  std::byte* address = bytes <= Device::free_memory() ? acquire(bytes, label) : nullptr;
  if (address == nullptr) {
    ran_out_ = true;
    throw device_error("{} is out of memory: \"{}\" needs {}, and {} of {} are free", info_.id(),
                       label.name, format_exact_bytes(bytes), format_bytes(free_memory()),
                       format_bytes(limit_));
  }
  used_ += bytes;
  return {address, Release{this, bytes}};
}

void Device::set_memory_limit(std::optional<size_t> bytes) {
  ran_out_ = false;
  limit_ = std::min(bytes.value_or(info_.memory), info_.memory);
}

size_t Device::free_memory() { return limit_ - std::min<size_t>(used_, limit_); }

size_t Device::mark() {
  if (marks_ == events_.size()) events_.push_back(make_event(true));
  events_[marks_]->record();
  return marks_++;
}

double Device::milliseconds(size_t from, size_t to) {
  return events_[to]->milliseconds_since(*events_[from]);
}

std::unique_ptr<Device> open(const Info& info, platform::ThreadPool& pool) {
  if (info.kind == Kind::emu) return std::make_unique<EmuDevice>(info, pool);
  return at(info.id(), [&] { return std::make_unique<CudaDevice>(info); });
}

}  // namespace kerndock::device
