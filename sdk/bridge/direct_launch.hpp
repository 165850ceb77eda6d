#pragma once

#include <cuda_runtime_api.h>

namespace kerndock::bridge {

/// Give a launch on the call's GPU and stream straight to the driver, which spares it the runtime's
/// search for the kernel. False if nothing was launched: the runtime or emu must then try, and will
/// note any error.
bool launch_directly(const cudaLaunchConfig_t* configuration, const void* kernel, void** arguments);
bool launch_directly(const void* kernel, dim3 grid, dim3 block, void** arguments, size_t shared,
                     cudaStream_t stream);

}  // namespace kerndock::bridge
