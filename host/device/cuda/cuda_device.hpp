#pragma once

#include <map>

#include "device/cuda/driver.hpp"
#include "device/cuda/guarded_memory.hpp"
#include "device/cuda/staging.hpp"
#include "device/device.hpp"

namespace kerndock::device {

/// A GPU's primary context, which each plugin's own runtime shares. The context is never released:
/// a runtime may still be using it when the process ends.
class CudaDevice final : public Device {
 public:
  explicit CudaDevice(const Info& info);
  ~CudaDevice() override;

  void activate() override;
  void* stream() override { return queue(); }
  /// The stream that this thread's Visit has brought, or else the device's own.
  CUstream queue() const;
  CUcontext context() const { return context_; }
  void synchronize() override;
  void synchronize_all() override { check(driver().cuCtxSynchronize(), "the GPU failed"); }
  void on_default_stream(const std::function<void()>& body) override;
  int attribute(int attribute) override;
  std::unique_ptr<Module> load(std::span<const std::byte> image) override;

  size_t free_memory() override;
  void give_back_memory() override;
  bool holds(const void* address) override;
  void relabel(const void* address, const Label& label) override;
  void copy(void* to, const void* from, size_t bytes) override;
  void fill(void* to, std::span<const std::byte> element, size_t count) override;
  void upload(void* to, size_t bytes, const std::function<void(void*)>& produce) override;
  void download(const void* from, size_t bytes, void* to) override;

  bool can_record() const override { return may_record_; }
  void allow_recording(bool allowed) override;
  std::unique_ptr<Graph> record(const std::function<void()>& body,
                                std::unique_ptr<Graph> old) override;

  std::unique_ptr<Event> make_event(bool timed) override;
  Resource new_stream() override { return own_stream(make_stream().release()); }
  Resource own_stream(void* stream) override;
  Resource pin(size_t bytes) override;
  Location locate(const void* address, size_t bytes) override;
  bool is_captured() override;

  void set_sanitizing(bool on) override;
  std::vector<Finding> take_findings() override;
  bool is_lost() override;
  bool was_reset() const override;

 private:
  std::byte* acquire(size_t bytes, const Label& label) override;
  void release(std::byte* address, size_t bytes) noexcept override;
  std::byte* from_pool(size_t bytes, CUstream stream);
  std::byte* acquire_for_graph(size_t bytes);
  void inspect(GuardedMemory& memory);
  void make_wait(CUstream waiting, CUstream earlier);

  CUdevice handle_ = 0;
  CUcontext context_ = nullptr;
  unsigned long long context_id_ = 0;
  /// A blocking stream, so that work which an op leaves on the default stream stays in order.
  Stream stream_;
  Owned<CUevent, &Driver::cuEventDestroy> handover_;
  Owned<CUmemoryPool, &Driver::cuMemPoolDestroy> pool_;
  Staging staging_;

  /// While recording: what has been allocated, which the graph will keep, and which of it is free.
  struct Recording {
    Stream allocator = make_stream();
    CUstream stream = nullptr;
    std::vector<std::byte*> allocated;
    std::multimap<size_t, std::byte*> idle;
  };
  std::optional<Recording> recording_;
  bool may_record_ = true;
  /// The stream that records inside an application; elsewhere `stream_` does.
  Stream recording_stream_;

  bool sanitizing_ = false;
  std::map<const void*, std::unique_ptr<GuardedMemory>> guarded_;
  std::vector<Finding> findings_;
};

}  // namespace kerndock::device
