#pragma once

#include <algorithm>

#include "cuda_api/functions/operations.hpp"
#include "device/emu/attributes.hpp"

namespace kerndock::cuda_api {

inline constexpr int shared_without_opting_in = 48 * 1024;

/// A kernel as one GPU sees it.
class KernelOnGpu {
 public:
  KernelOnGpu(ApiCall& call, const void* function, const Gpu& gpu)
      : session_(call.session()), kernel_(kernel_of(call, function)), gpu_(gpu) {
    ptx::Module& code = library().any_instance(session_);
    if (!code.has_kernel(kernel_->name)) {
      lacks(fmt::format(
                "{}: the kernel {} is not in the PTX, only in machine code; build all its files "
                "with -gencode arch=compute_80,code=compute_80 too",
                library().origin, kernel_->name),
            cudaErrorNoKernelImageForDevice);
    }
    info_ = &code.kernel(kernel_->name);
  }
  KernelOnGpu(ApiCall& call, const void* function)
      : KernelOnGpu(call, function, call.context().gpu) {}

  Kernel& kernel() const { return *kernel_; }
  Library& library() const { return *kernel_->library.lock(); }
  const KernelInfo& info() const { return *info_; }
  int device_limit(cudaDeviceAttr attribute) const { return session_.attribute(gpu_, attribute); }

  /// Returns a CUfunction_attribute.
  int attribute(int which) const {
    const auto set = kernel_->attributes.find({gpu_.number, which});
    if (set != kernel_->attributes.end()) return set->second;
    if (which == CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT)
      return cudaSharedmemCarveoutDefault;
    if (which == CU_FUNC_ATTRIBUTE_BINARY_VERSION) return session_.capability();
    if (which != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES) {
      return device::emu_kernel_attribute(*info_, which);
    }
    return std::max(shared_without_opting_in - static_cast<int>(info_->static_shared), 0);
  }

  size_t max_dynamic_shared() const {
    return attribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
  }

  void set_attribute(int which, int value) const {
    if (which == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES) {
      require(value >= 0 && value <= device::emu_kernel_attribute(*info_, which));
    } else if (which == CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT) {
      require(value >= cudaSharedmemCarveoutDefault && value <= cudaSharedmemCarveoutMaxShared);
    } else {
      require(which >= CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH && which < CU_FUNC_ATTRIBUTE_MAX);
      lacks("emu does not offer clusters");
    }
    kernel_->attributes[{gpu_.number, which}] = value;
  }

  /// Returns how many blocks a multiprocessor holds at once.
  int resident_blocks(uint64_t threads, size_t dynamic_shared) const {
    if (dynamic_shared > max_dynamic_shared()) return 0;
    return device::emu_resident_blocks(*info_, threads, dynamic_shared);
  }

 private:
  Session& session_;
  std::shared_ptr<Kernel> kernel_;
  const Gpu& gpu_;
  const KernelInfo* info_ = nullptr;
};

}  // namespace kerndock::cuda_api
