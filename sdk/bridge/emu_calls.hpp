#pragma once

#include <kerndock/plugin.h>

// On emu the bridge only forwards: the host has CUDA's functions, and gives them out by name.
namespace kerndock::bridge {

/// Notes for its lifetime that a call is running on emu, so that the op's own threads can find it.
class EmuCall {
 public:
  explicit EmuCall(kerndock_call& call);
  ~EmuCall();
  EmuCall(const EmuCall&) = delete;
  EmuCall& operator=(const EmuCall&) = delete;

 private:
  kerndock_call* call_ = nullptr;
};

bool any_call_is_on_emu();

/// Returns the host's implementation of one of the runtime's functions, for this thread to call
/// next. Returns null if the thread works for no call that has a device, after noting the mistake.
void* emu_function(const char* symbol);

/// Says what the plugin has called at a time when it had no device, or returns null.
const char* stray_call_problem();

}  // namespace kerndock::bridge
