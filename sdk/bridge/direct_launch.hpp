#pragma once

#include <cuda_runtime_api.h>

#include <vector>

namespace kerndock::bridge {

/// A launch as it was asked for, but without programmatic dependent launch if the kernel was made
/// from PTX older than compute_90. That PTX has no griddepcontrol.wait, so the kernel would start
/// on results that are not there yet. CUB asks for such launches whatever it was compiled for.
class SafeLaunch {
 public:
  SafeLaunch(const cudaLaunchConfig_t& asked, const void* kernel);
  const cudaLaunchConfig_t* configuration() const { return &configuration_; }

 private:
  cudaLaunchConfig_t configuration_;
  std::vector<cudaLaunchAttribute> kept_;
};

/// Give a launch on the call's GPU and stream straight to the driver, which spares it the runtime's
/// search for the kernel. False if nothing was launched: the runtime or emu must then try, and will
/// note any error.
bool launch_directly(const cudaLaunchConfig_t* configuration, const void* kernel, void** arguments);
bool launch_directly(const void* kernel, dim3 grid, dim3 block, void** arguments, size_t shared,
                     cudaStream_t stream);

}  // namespace kerndock::bridge
