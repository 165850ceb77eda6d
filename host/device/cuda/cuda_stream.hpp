#pragma once

#include "device/cuda/driver.hpp"
#include "device/stream.hpp"

namespace kerndock::device {

class CudaDevice;

/// An event on a GPU, which owns its CUevent.
class CudaEvent final : public Event {
 public:
  explicit CudaEvent(bool timed) : event_(create_event(timed)) {}

  CUevent get() const { return event_.get(); }
  void synchronize() override;
  double milliseconds_since(Event& earlier) override;

 private:
  OwnedEvent event_;
};

/// A stream on a GPU. It either owns its CUstream or borrows it.
class CudaStream : public Stream {
 public:
  /// Makes a stream that belongs to the device.
  CudaStream(CudaDevice& device, OwnedStream owned);
  /// Makes a borrowed stream.
  CudaStream(Stream& home, CUstream borrowed);

  CUstream get() const { return static_cast<CUstream>(handle()); }

  std::unique_ptr<Stream> borrow(void* handle) override;
  void copy(void* to, const void* from, size_t bytes) override;
  void fill(void* to, std::span<const std::byte> element, size_t count) override;
  void synchronize() override;
  bool is_lost() override;
  void record(Event& event) override;
  void wait_for(Event& event) override;
  bool is_captured() override;
  void on_default_stream(const std::function<void(Stream&)>& body) override;

 protected:
  CudaDevice& gpu() const;
  std::byte* acquire(size_t bytes, const Label& label) override;
  void release(std::byte* address, size_t bytes) noexcept override;

 private:
  /// Makes later work on `waiting` wait for the work that is already on `earlier`.
  void make_wait(Stream& waiting, Stream& earlier);

  OwnedStream owned_;
  /// The event that orders this stream with the default one. It is made when first needed.
  std::unique_ptr<Event> handover_;
};

}  // namespace kerndock::device
