#pragma once

#include "core/source.hpp"
#include "device/device.hpp"

namespace kerndock::device {

/// Copies a whole array to the device, in pieces, on all the pool's threads.
void upload(Device& device, const Source& source, std::byte* to, platform::ThreadPool& pool);

/// Reads device memory. The memory must outlast the source, and its writers must have finished.
SourcePtr device_source(Device& device, const std::byte* address, TensorType type);

}  // namespace kerndock::device
