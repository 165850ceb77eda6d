#pragma once

#include <kerndock/plugin.h>

#include <array>
#include <atomic>
#include <mutex>
#include <optional>
#include <unordered_map>
#include <vector>

namespace kerndock::bridge {

/// The kernels and variables that nvcc's code registers when the library loads, by the host
/// address that stands for each. Nothing is added after that.
class Registry {
 public:
  struct Entry {
    kerndock_image image;
    const char* name;
  };

  struct Managed {
    void** pointer;
    Entry entry;
  };

  void add_binary(void** handle, const void* wrapper);
  void add_kernel(void** handle, const void* host_function, const char* name);
  void add_variable(void** handle, const void* host_variable, const char* name);
  void add_managed(void** handle, void** pointer, const char* name);

  std::optional<Entry> find(const void* host_address);
  std::vector<Managed> managed(void** handle);

  /// What has been found out about a kernel on one GPU; zero until then.
  struct KernelOnGpu {
    std::atomic<void*> function;   // the driver's handle
    std::atomic<int> ptx_version;  // 80 for code that was made from compute_80
  };

  /// Null for an unknown kernel, and past the sixteenth GPU.
  KernelOnGpu* kernel_on(int32_t gpu, const void* host_function);

  /// Null if the plugin has none.
  const void* any_kernel() const { return first_kernel_; }

 private:
  struct Binary {
    const void* wrapper = nullptr;
    std::once_flag joined;
    std::vector<char> units;  // with -rdc, the fatbins of all the linked files
    std::vector<std::pair<void**, const char*>> managed;

    kerndock_image image();
  };

  std::unordered_map<void**, Binary> binaries_;
  std::unordered_map<const void*, std::pair<Binary*, const char*>> entries_;
  std::unordered_map<const void*, std::array<KernelOnGpu, 16>> functions_;
  const void* first_kernel_ = nullptr;
};

Registry& registry();

}  // namespace kerndock::bridge
