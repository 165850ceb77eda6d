#include "emu_calls.hpp"

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdio>
#include <mutex>
#include <string>
#include <vector>

#include "current.hpp"

namespace kerndock::bridge {
namespace {

std::mutex emu_calls_mutex;
std::atomic<size_t> emu_call_count;

/// A static constructor may call CUDA before any global of this file is constructed.
std::vector<kerndock_call*>& emu_calls() {
  static std::vector<kerndock_call*> calls;
  return calls;
}

/// The list is made when the plugin loads. Made by the first call, it would be destroyed at exit
/// before the host stops its calls.
[[maybe_unused]] const auto& emu_calls_at_load = emu_calls();

char stray_problem[320];
std::atomic<bool> has_stray_problem;

void note_stray_call(const char* symbol, const char* when) {
  const std::scoped_lock lock(emu_calls_mutex);
  if (has_stray_problem) return;
  std::snprintf(stray_problem, sizeof stray_problem, "it called %s %s", symbol, when);
  has_stray_problem = true;
}

/// Code that looks for a GPU copes with an error, and a static destructor frees in vain what the
/// host has taken back already.
bool is_harmless_without_a_device(std::string_view name) {
  return name.starts_with("cudaFree") || name.find("Destroy") != name.npos ||
         name.ends_with("LastError") || name.ends_with("GetVersion") ||
         name == "cudaGetDeviceCount";
}

/// Returns the call that a thread of the plugin's own works for.
kerndock_call* call_of_other_thread(const char* symbol) {
  size_t count = 0;
  kerndock_call* call = nullptr;
  {
    const std::scoped_lock lock(emu_calls_mutex);
    count = emu_call_count;
    if (count == 1) call = emu_calls().front();
  }
  if (count > 1) {
    note_stray_call(
        symbol,
        "on a thread of its own while several of its calls ran on emu, so the device is "
        "not known; call CUDA on the op's thread, or give the job one device");
  } else if (count == 0 && !is_harmless_without_a_device(symbol)) {
    note_stray_call(symbol,
                    "while it was being loaded or between its calls, when it has no device; move "
                    "that into an op, or into the op's state");
  }
  return call;
}

}  // namespace

EmuCall::EmuCall(kerndock_call& call) {
  if (call.device_kind != KERNDOCK_DEVICE_EMU || call.host == nullptr) return;
  const std::scoped_lock lock(emu_calls_mutex);
  call_ = &call;
  emu_calls().push_back(call_);
  ++emu_call_count;
}

EmuCall::~EmuCall() {
  if (call_ == nullptr) return;
  const std::scoped_lock lock(emu_calls_mutex);
  std::erase(emu_calls(), call_);
  --emu_call_count;
}

bool any_call_is_on_emu() { return emu_call_count > 0; }

void* emu_function(const char* symbol) {
  kerndock_call* call = current().call != nullptr ? current().call : call_of_other_thread(symbol);
  if (call == nullptr) return nullptr;
  if (call->host == nullptr) {
    if (!is_harmless_without_a_device(symbol) ||
        std::string_view(symbol).starts_with("cudaGetDevice")) {
      fail(KERNDOCK_FAILED, "it calls " + std::string(symbol) +
                                " in its plan or reference, where there is no device");
    }
    return nullptr;
  }
  if (call->host->struct_size <= offsetof(kerndock_host, cuda_function)) {
    fail(KERNDOCK_UNSUPPORTED, "it needs a newer Kerndock to run on emu");
    return nullptr;
  }
  return call->host->cuda_function(call, symbol, CUDART_VERSION);
}

const char* stray_call_problem() { return has_stray_problem ? stray_problem : nullptr; }

}  // namespace kerndock::bridge
