// The runtime's private functions, which only the code that nvcc writes calls.

#include "cuda_api/functions/operations.hpp"
#include "cuda_api/functions/rows.hpp"

namespace kerndock::cuda_api {
namespace {

void register_binary_as(ApiCall& call, void** handle, const void* wrapper) {
  void*& known = call.session().registered_wrappers[wrapper];
  *handle = known;
  if (known != nullptr) return;
  auto library = std::make_shared<Library>();
  library->fatbin_wrapper = wrapper;
  library->origin = platform::file_of_code(wrapper).filename().string();
  call.session().libraries.push_back(library);
  call.give(handle, std::move(library));
  known = *handle;
}

void* register_binary(const void* wrapper) {
  void* handle = nullptr;
  Guarded<register_binary_as>::run(&handle, wrapper);
  return handle;
}

void unregister_binary(ApiCall& call, const void* handle) {
  if (const auto library = call.session().handles.find<Library>(handle))
    unload(call.session(), *library);
}

/// Several files may each have an instance of one template. The first serves for all.
void register_kernel(ApiCall& call, const void* handle, const void* host_function,
                     const char* /*device_function*/, const char* name) {
  const auto library = call.share<Library>(handle, cudaErrorInvalidResourceHandle);
  call.session().host_symbols.try_emplace(host_function,
                                          HostSymbol{library, name, library->kernel(name)});
}

void register_variable(ApiCall& call, const void* handle, const void* host_variable,
                       const char* /*device_address*/, const char* name) {
  const auto library = call.share<Library>(handle, cudaErrorInvalidResourceHandle);
  call.session().host_symbols.try_emplace(host_variable, HostSymbol{library, name});
}

void register_managed(ApiCall& call, const void* library, void** pointer,
                      const char* /*device_address*/, const char* name) {
  call.get<Library>(library).managed_pointers.emplace_back(pointer, name);
}

void ignore_registration(ApiCall& /*call*/) {}

void locate_managed(ApiCall& call, const void* handle) {
  auto& library = call.get<Library>(handle);
  for (const auto& [pointer, name] : library.managed_pointers) {
    *pointer =
        variable_of(call.session(), library, call.context(), name, cudaErrorInvalidSymbol).data();
  }
}

/// Called before host code first touches a `__managed__` variable. It returns whether that worked.
char initialize_module(const void* handle) {
  return Guarded<locate_managed>::run(handle) == cudaSuccess ? 1 : 0;
}

/// Launches nest when a kernel's argument is itself computed by a launch.
void push_configuration(ApiCall& call, dim3 grid, dim3 block, size_t shared, cudaStream_t stream) {
  call.thread().configurations.push_back({grid, block, shared, stream});
}

void pop_configuration(ApiCall& call, dim3* grid, dim3* block, size_t* shared,
                       cudaStream_t* stream) {
  std::vector<LaunchConfiguration>& stack = call.thread().configurations;
  require(!stack.empty(), cudaErrorMissingConfiguration);
  *grid = stack.back().grid;
  *block = stack.back().block;
  *shared = stack.back().shared;
  *stream = stack.back().stream;
  stack.pop_back();
  call.thread().is_launching_silently = true;
}

/// The caller keeps the handle in a static, so it must be good in every session. It is therefore
/// the host function itself.
void get_lasting_handle(ApiCall& /*call*/, const void** handle, const void* host_function) {
  *handle = host_function;
}

}  // namespace

Rows compiler_rows() {
  return {
      plain_row("__cudaRegisterFatBinary", register_binary),
      row<unregister_binary>("__cudaUnregisterFatBinary"),
      row<register_kernel>("__cudaRegisterFunction"),
      row<register_variable>("__cudaRegisterVar"),
      row<register_managed>("__cudaRegisterManagedVar"),
      row<ignore_registration>(
          "__cudaRegisterFatBinaryEnd __cudaRegisterHostVar __cudaRegisterUnifiedTable"),
      plain_row("__cudaInitModule", initialize_module),
      row<push_configuration>("__cudaPushCallConfiguration"),
      row<pop_configuration>("__cudaPopCallConfiguration"),
      row<get_lasting_handle>("__cudaGetKernel"),
  };
}

}  // namespace kerndock::cuda_api
