#pragma once

#include <kerndock/plugin.h>

#include <array>
#include <exception>
#include <map>
#include <vector>

#include "device/device.hpp"
#include "loader/table.hpp"

namespace kerndock::loader {

/// What one loaded plugin keeps on one device: its ops' state, its code and its own allocations.
class Attachment {
 public:
  Attachment(const Table& table, device::Device& device);
  /// Waits for the device, so that no code is unloaded under running work.
  ~Attachment();
  Attachment(const Attachment&) = delete;
  Attachment& operator=(const Attachment&) = delete;

  device::Device& device() const { return device_; }

  /// Created when first asked for.
  void* state(const Op& op);

  device::Module& module(kerndock_image image);
  void* allocate(size_t bytes);
  void release(void* address);

 private:
  device::Device& device_;
  std::map<const Op*, void*> states_;
  std::map<const void*, std::unique_ptr<device::Module>> modules_;
  std::map<const void*, device::Memory> allocations_;
};

/// One call into a plugin. Services find their way back to it from the kerndock_call.
struct Frame : kerndock_call {
  /// With no attachment there is no device, and there are no services.
  explicit Frame(Attachment* on = nullptr);
  Frame(const Frame&) = delete;
  Frame& operator=(const Frame&) = delete;

  /// Turns a status, a failed service or a stray exception into an Error.
  void invoke(kerndock_function function);

  Attachment* attachment;
  std::vector<device::Memory> scratch;
  std::exception_ptr service_failure;
  std::array<char, 1024> message;
};

}  // namespace kerndock::loader
