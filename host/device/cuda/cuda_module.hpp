#pragma once

#include <unordered_map>

#include "device/cuda/driver.hpp"
#include "device/device.hpp"

namespace kerndock::device {

/// A module that the driver has loaded on a GPU.
class CudaModule final : public Module {
 public:
  CudaModule(Device& device, std::span<const std::byte> image);

  std::vector<KernelInfo> kernels() override;
  void launch(Stream& stream, const std::string& kernel, const Launch& launch,
              void* const* arguments) override;
  std::span<std::byte> symbol(const std::string& name) override;
  int attribute(const std::string& kernel, int attribute) override;

 private:
  /// A kernel's handle, and how much dynamic shared memory it is known to be allowed.
  struct Function {
    CUfunction handle = nullptr;
    size_t allowed_shared = 0;
  };

  Function& find(const std::string& kernel);
  void allow_shared(const std::string& kernel, size_t bytes);

  Device& device_;
  Owned<CUmodule, &Driver::cuModuleUnload> module_;
  std::unordered_map<std::string, Function> functions_;
};

}  // namespace kerndock::device
