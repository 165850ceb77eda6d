#pragma once

#include <map>
#include <optional>

#include "device/cuda/driver.hpp"
#include "device/device.hpp"

namespace kerndock::device {

/// GPU memory that ends at an unmapped page, so that an overrun faults at full speed. Its start is
/// 16-byte aligned, which leaves up to 15 bytes after it; those and the bytes before it hold a
/// canary.
class GuardedMemory {
 public:
  /// Allocates guarded memory on a GPU. Returns null if there is no room.
  static std::unique_ptr<GuardedMemory> make(int gpu, size_t bytes, Label label, CUstream stream);
  ~GuardedMemory();
  GuardedMemory(const GuardedMemory&) = delete;
  GuardedMemory& operator=(const GuardedMemory&) = delete;

  std::byte* data() const { return reinterpret_cast<std::byte*>(start_); }
  void relabel(Label label) { label_ = std::move(label); }

  /// If the canary was overwritten, restores it and returns a message that says where.
  std::optional<std::string> inspect();

 private:
  GuardedMemory(size_t bytes, Label label, CUstream stream)
      : bytes_(bytes), label_(std::move(label)), stream_(stream) {}

  /// Writes the canary.
  void paint();

  size_t bytes_;
  Label label_;
  CUstream stream_;
  CUdeviceptr reserved_ = 0;
  size_t reserved_bytes_ = 0;
  CUdeviceptr mapped_ = 0;
  size_t mapped_bytes_ = 0;
  CUdeviceptr start_ = 0;
};

/// Sanitizes a GPU at full speed, by giving each allocation guarded memory.
class CudaSanitizer final : public Sanitizer {
 public:
  explicit CudaSanitizer(int gpu) : gpu_(gpu) {}

  bool is_enabled() const { return is_enabled_; }
  void set_enabled(bool enabled) override;
  std::vector<Finding> take_findings(Stream& stream) override;
  void relabel(const void* address, const Label& label) override;

  /// Allocates guarded memory. Returns null if there is no room.
  std::byte* allocate(size_t bytes, const Label& label, CUstream stream);
  /// Checks the canary of guarded memory, and frees it. Returns false if `address` is not guarded
  /// memory.
  bool release(const std::byte* address, Stream& stream);

 private:
  void inspect(GuardedMemory& memory, Stream& stream);

  int gpu_;
  bool is_enabled_ = false;
  std::map<const void*, std::unique_ptr<GuardedMemory>> guarded_;
  std::vector<Finding> findings_;
};

}  // namespace kerndock::device
