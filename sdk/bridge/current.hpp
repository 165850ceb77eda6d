#pragma once

#include <cuda_runtime_api.h>
#include <kerndock/plugin.h>

#include <string_view>

namespace kerndock::bridge {

class UsedStreams;

/// What a thread is doing for the host. It must stay trivial: a thread_local with a destructor
/// keeps a library from unloading.
struct Current {
  kerndock_call* call;
  kerndock_status status;     // of the first failure, whose text is in the call
  cudaError_t last_error;     // the real runtime keeps its own
  bool used_runtime;          // so it may have one
  UsedStreams* used_streams;  // null unless the call has used a blocking stream of its own
};

Current& current();

/// Whether this thread's CUDA calls go to the real runtime, which is then taken to be used.
bool use_runtime();

/// Fails the current call, unless it has failed already.
void fail(kerndock_status status, std::string_view message);

/// Fails the current call for using a function that is not offered here.
cudaError_t refuse(std::string_view function);

/// On a GPU, makes the default streams mean the call's.
cudaStream_t call_stream(cudaStream_t stream);

/// Calls one of the host's services on the emulator.
template <class Service, class... Args>
cudaError_t ask_host(Service kerndock_host::* service, Args... args) {
  Current& now = current();
  if ((now.call->host->*service)(now.call, args...) == KERNDOCK_OK) return cudaSuccess;
  return now.last_error = cudaErrorUnknown;
}

}  // namespace kerndock::bridge
