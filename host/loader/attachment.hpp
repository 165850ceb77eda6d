#pragma once

#include <kerndock/plugin.h>

#include <array>
#include <exception>
#include <map>
#include <vector>

#include "device/device.hpp"
#include "loader/table.hpp"

namespace kerndock::loader {

/// What one loaded plugin keeps for one of a device's own streams: its ops' state, its code and its
/// own allocations.
class Attachment {
 public:
  Attachment(const Table& table, device::Stream& home);
  /// Waits for the device, so that no code is unloaded under running work.
  ~Attachment();
  Attachment(const Attachment&) = delete;
  Attachment& operator=(const Attachment&) = delete;

  device::Stream& home() const { return home_; }

  /// An op's state, which is created on `stream` when it is first asked for.
  void* state(const Op& op, device::Stream& stream);

  device::Module& module(kerndock_image image);
  void* allocate(size_t bytes, device::Stream& stream);
  void release(void* address, device::Stream& stream);

 private:
  device::Stream& home_;
  std::map<const Op*, void*> states_;
  std::map<const void*, std::unique_ptr<device::Module>> modules_;
  std::map<const void*, device::Memory> allocations_;
};

/// One call into a plugin. Services find their way back to it from the kerndock_call.
struct CallFrame : kerndock_call {
  /// A call with no device and no services, as for a plan or a reference.
  CallFrame();
  CallFrame(Attachment& on, device::Stream& work_stream);
  CallFrame(const CallFrame&) = delete;
  CallFrame& operator=(const CallFrame&) = delete;

  /// Turns a status, a failed service or a stray exception into an Error.
  void invoke(kerndock_function function);

  Attachment* attachment = nullptr;
  device::Stream* queue = nullptr;
  std::vector<device::Memory> scratch;
  std::exception_ptr service_failure;
  std::array<char, 1024> message;
};

}  // namespace kerndock::loader
