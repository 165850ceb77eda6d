#pragma once

#include <condition_variable>
#include <mutex>

#include "device/device.hpp"

namespace kerndock::device {

/// The pinned buffers through which pageable memory goes to a device and back. Each has a stream of
/// its own, so while one thread fills its buffer, the others' are on the bus. Pinning costs about
/// as much as twenty transfers of the same bytes, so buffers are small, and one is made only when
/// all are busy.
class StagingPool {
 public:
  /// One pinned buffer with its stream. Its memory is allocated when it is first asked for.
  class Slot {
   public:
    explicit Slot(Device& device) : stream_(device.make_stream(false)) {}

    Stream& stream() const { return *stream_; }
    bool is_pinned() const { return pinned_ != nullptr; }
    /// Returns the slot's pinned host memory, which has at least this size.
    std::byte* pinned(size_t bytes);
    /// Returns device memory of at least this size, for a caller that has none to copy into.
    std::byte* on_device(size_t bytes, const Label& label);

   private:
    std::unique_ptr<Stream> stream_;
    PinnedMemory pinned_{nullptr, nullptr};
    size_t pinned_bytes_ = 0;
    Memory memory_;
  };

  explicit StagingPool(Device& device) : device_(device) {}

  /// Lends `body` a slot, whose stream must be idle when it returns. Any number of threads may call
  /// this at once, each with the device active.
  void with_slot(const std::function<void(Slot&)>& body);

 private:
  std::unique_ptr<Slot> take();
  void give_back(std::unique_ptr<Slot> slot);

  Device& device_;
  std::mutex mutex_;
  std::condition_variable returned_;
  std::vector<std::unique_ptr<Slot>> idle_;
  size_t busy_ = 0;
};

}  // namespace kerndock::device
