#include "current.hpp"

#include <atomic>
#include <kerndock/detail/bridge.hpp>
#include <stdexcept>
#include <string>
#include <utility>

#include "blocking_streams.hpp"
#include "emu_calls.hpp"
#include "registry.hpp"

namespace kerndock::bridge {
namespace {

thread_local Current this_thread;

/// Threads that the plugin starts itself have no call to say where they are.
std::atomic<bool> attached_to_gpu;

void fail_as_too_new(const std::string& what) {
  const auto text = [](int version) {
    return std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10);
  };
  int driver = 0;
  cudaDriverGetVersion(&driver);
  fail(KERNDOCK_UNSUPPORTED,
       what + " was built with CUDA " + text(CUDART_VERSION) + ", and the driver runs CUDA " +
           text(driver) + " at most; update the driver, or rebuild it with the CUDA toolkit " +
           text(driver) + " or older");
}

void check_code_for_gpu(int device, const char* targets) {
  cudaFuncAttributes attributes{};
  const void* kernel = registry().any_kernel();
  const cudaError_t status =
      kernel != nullptr ? cudaFuncGetAttributes(&attributes, kernel) : cudaFree(nullptr);
  if (status == cudaErrorInsufficientDriver) return fail_as_too_new("it");
  if (status == cudaErrorUnsupportedPtxVersion) {
    return fail_as_too_new("it has only PTX for this GPU, which");
  }
  if (status != cudaErrorNoKernelImageForDevice && status != cudaErrorInvalidDeviceFunction) return;
  int major = 0;
  int minor = 0;
  cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, device);
  cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, device);
  const std::string own = std::to_string(10 * major + minor);
  fail(KERNDOCK_UNSUPPORTED, "it has no code for this GPU (sm_" + own + "), only for " + targets +
                                 "; rebuild it with -DKERNDOCK_CUDA_ARCHITECTURES=" + own);
}

/// This is inlined because a launch takes longer for each stack frame that is open around it.
[[gnu::always_inline]] inline void run(kerndock_call& call, Body body) {
  try {
    const EmuCall on_emu(call);
    if (stray_call_problem() == nullptr) body(call);
  } catch (const std::invalid_argument& error) {
    fail(KERNDOCK_INVALID, error.what());
  } catch (const std::exception& error) {
    fail(KERNDOCK_FAILED, std::string("it threw an exception: ") + error.what());
  } catch (...) {
    fail(KERNDOCK_FAILED, "it threw an exception that is no std::exception");
  }
  if (const char* problem = stray_call_problem()) fail(KERNDOCK_UNSUPPORTED, problem);
  if (call.host == nullptr || call.device_kind != KERNDOCK_DEVICE_CUDA) return;
#ifndef _MSC_VER
  if (this_thread.used_streams != nullptr) join_blocking_streams();
  if (!this_thread.used_runtime) return;
#endif
  // Each plugin has its own runtime, so only the plugin can see this error.
  const cudaError_t status = cudaGetLastError();
  if (status == cudaSuccess) return;
  const bool bad_launch =
      status == cudaErrorInvalidConfiguration || status == cudaErrorLaunchOutOfResources;
  fail(bad_launch ? KERNDOCK_INVALID : KERNDOCK_FAILED,
       std::string(cudaGetErrorString(status)) + " (" + cudaGetErrorName(status) + ")" +
           (bad_launch ? "; check the grid, the block and the shared memory" : ""));
}

}  // namespace

Current& current() { return this_thread; }

bool use_runtime() {
  Current& now = this_thread;
  now.used_runtime = now.call != nullptr ? now.call->device_kind == KERNDOCK_DEVICE_CUDA
                                         : attached_to_gpu && !any_call_is_on_emu();
  return now.used_runtime;
}

void fail(kerndock_status status, std::string_view message) {
  Current& now = this_thread;
  if (now.call == nullptr || now.status != KERNDOCK_OK) return;
  now.status = status;
  now.call->error[message.copy(now.call->error, now.call->error_size - 1)] = '\0';
}

cudaStream_t call_stream(cudaStream_t stream) {
  const bool is_default =
      stream == nullptr || stream == cudaStreamLegacy || stream == cudaStreamPerThread;
  const kerndock_call* call = this_thread.call;
  return is_default && call != nullptr ? static_cast<cudaStream_t>(call->stream) : stream;
}

kerndock_status enter(kerndock_call* call, Body body) noexcept {
  const Current outer = std::exchange(this_thread, {call, KERNDOCK_OK, false, nullptr});
  run(*call, body);
  return std::exchange(this_thread, outer).status;
}

void attach(kerndock_call& call, const char* targets) {
  if (call.device_kind != KERNDOCK_DEVICE_CUDA) return registry().register_with_emu();
  attached_to_gpu = true;
  check_code_for_gpu(call.device_index, targets);
}

}  // namespace kerndock::bridge
