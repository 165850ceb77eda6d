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
  bool used_runtime;          // so the real runtime may have a last error
  UsedStreams* used_streams;  // null unless the call has used a blocking stream of its own
};

Current& current();

/// Whether this thread's CUDA calls go to the real runtime, which is then taken to be used.
bool use_runtime();

/// Fails the current call, unless it has failed already.
void fail(kerndock_status status, std::string_view message);

/// On a GPU, makes the default streams mean the call's.
cudaStream_t call_stream(cudaStream_t stream);

}  // namespace kerndock::bridge
