#include "registry.hpp"

#include "emu_calls.hpp"

namespace kerndock::bridge {
namespace {

/// Calls one of the runtime's private functions on emu. With no emu, it returns zero.
template <class Result, class... Args>
Result call_emu(const char* symbol, Args... args) {
  const auto function = reinterpret_cast<Result (*)(Args...)>(emu_function(symbol));
  return function != nullptr ? function(args...) : Result();
}

}  // namespace

void Registry::add_binary(void** handle, void* wrapper) { binaries_[handle].wrapper = wrapper; }

void Registry::add_name(const char* symbol, void** handle, const void* host_address,
                        const char* name) {
  binaries_[handle].names.push_back({symbol, host_address, name});
}

void Registry::add_kernel(void** handle, const void* host_function, const char* name) {
  add_name("__cudaRegisterFunction", handle, host_function, name);
  functions_.try_emplace(host_function);
  if (first_kernel_ == nullptr) first_kernel_ = host_function;
}

/// emu reads no argument after the name. It knows a binary that it has been given before.
void* Registry::register_binary(const Binary& binary) {
  return call_emu<void*>("__cudaRegisterFatBinary", binary.wrapper);
}

void Registry::register_with_emu() {
  for (const auto& [real_handle, binary] : binaries_) {
    void* handle = register_binary(binary);
    for (const auto& [symbol, host_address, name] : binary.names) {
      call_emu<int>(symbol, handle, host_address, name, name);
    }
  }
}

char Registry::initialize_on_emu(void** handle) {
  return call_emu<char>("__cudaInitModule", register_binary(binaries_.at(handle)));
}

Registry::KernelOnGpu* Registry::kernel_on(int32_t gpu, const void* host_function) {
  const auto found = functions_.find(host_function);
  if (found == functions_.end() || gpu >= std::ssize(found->second)) return nullptr;
  return &found->second[gpu];
}

Registry& registry() {
  static Registry instance;
  return instance;
}

}  // namespace kerndock::bridge
