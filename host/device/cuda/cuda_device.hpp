#pragma once

#include "device/cuda/cuda_graph.hpp"
#include "device/cuda/cuda_sanitizer.hpp"
#include "device/cuda/driver.hpp"
#include "device/module_cache.hpp"
#include "device/staging_pool.hpp"

namespace kerndock::device {

/// A GPU as a device. It uses the GPU's primary context, which each plugin's own runtime shares.
/// The context is never released, because a runtime may still be using it when the process ends.
class CudaDevice final : public Device {
 public:
  explicit CudaDevice(const Info& info);
  ~CudaDevice() override;

  CUcontext context() const { return context_; }
  /// Allocates from the device's memory pool, in the order of `stream`. Returns null if there is no
  /// room.
  std::byte* allocate_from_pool(size_t bytes, CUstream stream);

  int attribute(int attribute) override;
  void activate() override;
  void synchronize() override { check(driver().cuCtxSynchronize(), "the GPU failed"); }
  bool was_reset() const override;

  std::unique_ptr<Stream> make_stream(bool blocking) override;
  std::unique_ptr<Event> make_event(bool timed) override;
  std::unique_ptr<Module> load(std::span<const std::byte> image) override;
  ModuleCache& module_cache() override { return module_cache_; }
  void* create_stream_handle() override { return create_stream(false).release(); }
  void destroy_stream_handle(void* handle) override;

  size_t free_memory() override;
  void trim_memory_pool() override;
  Location locate(const void* address, size_t bytes) override;
  PinnedMemory allocate_pinned(size_t bytes) override;
  StagingPool& staging() override { return staging_; }
  void upload(void* to, size_t bytes, const std::function<void(void*)>& produce) override;
  void download(const void* from, size_t bytes, void* to) override;

  void encode_tensor_map(const ptx::TensorMap& map, std::byte* to) override;

  CudaSanitizer& sanitizer() override { return sanitizer_; }
  GraphRecorder* graph_recorder() override { return may_record_ ? &graph_recorder_ : nullptr; }
  void share_with_application(bool may_record) override;

 private:
  CUdevice handle_ = 0;
  CUcontext context_ = nullptr;
  unsigned long long context_id_ = 0;
  Owned<CUmemoryPool, &Driver::cuMemPoolDestroy> pool_;
  CudaSanitizer sanitizer_;
  StagingPool staging_{*this};
  ModuleCache module_cache_{*this};
  CudaGraphRecorder graph_recorder_;
  bool may_record_ = true;
};

}  // namespace kerndock::device
