#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <shared_mutex>
#include <string>
#include <string_view>

namespace kerndock::ptx {

/// A set of emulated devices, with one bit for each.
using DeviceSet = uint32_t;
inline constexpr DeviceSet every_device = ~DeviceSet{0};

/// One block of device memory. Its pages last as long as anyone holds it.
struct Allocation {
  std::byte* data = nullptr;
  size_t bytes = 0;
  /// The devices on which it is mapped.
  std::atomic<DeviceSet> devices = every_device;
};

/// The emulated device's memory, whose addresses are host addresses. Thread-safe.
class Memory {
 public:
  /// The element size of memory whose type is unknown: messages count its bytes.
  static constexpr size_t untyped = 0;

  Memory();
  ~Memory();
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;

  /// Zeroed, aligned to 256 bytes, apart from every other allocation, and free until touched.
  /// Messages call it by `label` and count its elements in `element_size`.
  std::byte* allocate(size_t bytes, std::string label = {}, size_t element_size = 1);

  /// As `allocate`, with the smallest gaps: for a kernel's `malloc`, which may be called very
  /// often.
  std::byte* allocate_packed(size_t bytes, std::string label);

  /// Lets kernels use memory that somebody else owns, until it is released. `address` must be
  /// aligned to 32 bytes. Returns false if an allocation starts there already.
  bool adopt(std::byte* address, size_t bytes, std::string label);

  /// Takes an address that `allocate` gave or `adopt` was given, or null.
  void release(std::byte* address);

  /// Maps the allocation that starts at `address` on these devices alone.
  void map_on(const void* address, DeviceSet devices);

  /// Renames the allocation that holds `address`.
  void relabel(const void* address, std::string label, size_t element_size = 1);

  /// Whether the whole range lies in one live allocation.
  bool contains(const void* address, size_t bytes) const;

  /// The allocation that holds the whole range, or null.
  std::shared_ptr<const Allocation> find(const void* address, size_t bytes) const;

  /// `"out"[7]`, or `"out"[1024], past its 1024 elements` for an address near an allocation.
  /// One that is near none is counted from the allocation that starts at `origin`, if one does.
  std::string describe(const void* address, const void* origin = nullptr) const;

 private:
  struct Record;
  std::byte* add(size_t bytes, size_t gap, std::string label, size_t element_size);

  mutable std::shared_mutex mutex_;
  std::map<uintptr_t, std::shared_ptr<Record>> records_;
};

struct ReleaseMemory {
  Memory* memory = nullptr;
  void operator()(std::byte* address) const { memory->release(address); }
};

using OwnedMemory = std::unique_ptr<std::byte, ReleaseMemory>;

/// Names the place `offset` bytes into an array of `bytes`, and says if it is outside the array.
/// With an element size of 0 it counts in bytes.
std::string describe_place(std::string_view name, int64_t offset, size_t bytes,
                           size_t element_size);

}  // namespace kerndock::ptx
