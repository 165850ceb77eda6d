// The runtime's private functions, which only the code that nvcc writes calls.

#include <array>

#include "current.hpp"
#include "registry.hpp"

using kerndock::bridge::registry;

namespace {

struct Configuration {
  kerndock_dim3 grid;
  kerndock_dim3 block;
  size_t shared;
  cudaStream_t stream;
};

/// Launches nest when a kernel's argument is itself computed by a launch.
struct Configurations {
  std::array<Configuration, 16> stack;
  size_t depth;
};

/// Kept here because the runtime's own stack would start the driver.
thread_local Configurations pending;

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names
extern "C" {

void** __real___cudaRegisterFatBinary(void* wrapper);
void __real___cudaRegisterFunction(void**, const char*, char*, const char*, int, uint3*, uint3*,
                                   dim3*, dim3*, int*);
void __real___cudaRegisterVar(void**, char*, char*, const char*, int, size_t, int, int);
void __real___cudaRegisterManagedVar(void**, void**, char*, const char*, int, size_t, int, int);
char __real___cudaInitModule(void** handle);

void** __wrap___cudaRegisterFatBinary(void* wrapper) {
  void** handle = __real___cudaRegisterFatBinary(wrapper);
  registry().add_binary(handle, wrapper);
  return handle;
}

void __wrap___cudaRegisterFunction(void** handle, const char* host_function, char* device_function,
                                   const char* name, int thread_limit, uint3* thread, uint3* block,
                                   dim3* block_size, dim3* grid_size, int* warp_size) {
  registry().add_kernel(handle, host_function, name);
  __real___cudaRegisterFunction(handle, host_function, device_function, name, thread_limit, thread,
                                block, block_size, grid_size, warp_size);
}

void __wrap___cudaRegisterVar(void** handle, char* host_variable, char* device_address,
                              const char* name, int external, size_t size, int constant,
                              int global) {
  registry().add_name("__cudaRegisterVar", handle, host_variable, name);
  __real___cudaRegisterVar(handle, host_variable, device_address, name, external, size, constant,
                           global);
}

void __wrap___cudaRegisterManagedVar(void** handle, void** pointer, char* device_address,
                                     const char* name, int external, size_t size, int constant,
                                     int global) {
  registry().add_name("__cudaRegisterManagedVar", handle, static_cast<void*>(pointer), name);
  __real___cudaRegisterManagedVar(handle, pointer, device_address, name, external, size, constant,
                                  global);
}

/// Called before host code first touches a __managed__ variable.
char __wrap___cudaInitModule(void** handle) {
  return kerndock::bridge::use_runtime() ? __real___cudaInitModule(handle)
                                         : registry().initialize_on_emu(handle);
}

unsigned __wrap___cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared,
                                            cudaStream_t stream) {
  if (pending.depth == pending.stack.size()) {
    kerndock::bridge::fail(KERNDOCK_FAILED, "its launches nest more than 16 deep");
    return 1;
  }
  pending.stack[pending.depth++] = {
      {grid.x, grid.y, grid.z}, {block.x, block.y, block.z}, shared, stream};
  return 0;
}

cudaError_t __wrap___cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared,
                                              void* stream) {
  if (pending.depth == 0) return cudaErrorMissingConfiguration;
  const Configuration& top = pending.stack[--pending.depth];
  *grid = {top.grid.x, top.grid.y, top.grid.z};
  *block = {top.block.x, top.block.y, top.block.z};
  *shared = top.shared;
  *static_cast<cudaStream_t*>(stream) = top.stream;
  return cudaSuccess;
}

/// The caller keeps the handle in a static, so it must be good on every device: it is the host
/// function itself.
cudaError_t __wrap___cudaGetKernel(const void** handle, const void* host_function) {
  *handle = host_function;
  return cudaSuccess;
}

cudaError_t __wrap___cudaLaunchKernel(const void* handle, dim3 grid, dim3 block, void** arguments,
                                      size_t shared, cudaStream_t stream) {
  const cudaError_t status = cudaLaunchKernel(handle, grid, block, arguments, shared, stream);
  // Later, this status could not be told from that of any other call with a wrong argument.
  if (status == cudaErrorInvalidValue && kerndock::bridge::current().used_runtime) {
    kerndock::bridge::fail(
        KERNDOCK_INVALID,
        "the GPU refused a launch; check the grid, the block and the shared memory");
  }
  return status;
}

cudaError_t __wrap___cudaLaunchKernel_ptsz(const void* handle, dim3 grid, dim3 block,
                                           void** arguments, size_t shared, cudaStream_t stream) {
  return __wrap___cudaLaunchKernel(handle, grid, block, arguments, shared,
                                   stream != nullptr ? stream : cudaStreamPerThread);
}

}  // extern "C"
// NOLINTEND(bugprone-reserved-identifier)
