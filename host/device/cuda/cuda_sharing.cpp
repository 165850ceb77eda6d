#include <array>

#include "core/error.hpp"
#include "device/cuda/cuda_device.hpp"

namespace kerndock::device {
namespace {

class CudaEvent final : public Event {
 public:
  CudaEvent(CudaDevice& device, bool timed) : device_(device) {
    CUevent event = nullptr;
    check(driver().cuEventCreate(&event, timed ? CU_EVENT_DEFAULT : CU_EVENT_DISABLE_TIMING),
          "cannot make an event");
    event_.reset(event);
  }

  void record() override {
    check(driver().cuEventRecord(event_.get(), device_.queue()), "the GPU failed");
  }

  void wait() override { check(driver().cuEventSynchronize(event_.get()), "the GPU failed"); }

  void hold_stream() override {
    check(driver().cuStreamWaitEvent(device_.queue(), event_.get(), 0), "cannot order two streams");
  }

  double milliseconds_since(Event& earlier) override {
    wait();
    float elapsed = 0;
    check(driver().cuEventElapsedTime(&elapsed, static_cast<CudaEvent&>(earlier).event_.get(),
                                      event_.get()),
          "cannot read a time");
    return elapsed;
  }

 private:
  CudaDevice& device_;
  Owned<CUevent, &Driver::cuEventDestroy> event_;
};

}  // namespace

CUstream CudaDevice::queue() const {
  void* brought = Visit::stream_on(*this);
  if (brought != nullptr) return static_cast<CUstream>(brought);
  return recording_ ? recording_->stream : stream_.get();
}

void CudaDevice::on_default_stream(const std::function<void()>& body) {
  CUstream own = queue();
  if (own == CU_STREAM_LEGACY || is_captured()) return body();
  make_wait(CU_STREAM_LEGACY, own);
  std::exception_ptr failure;
  try {
    const Visit visit(*this, nullptr);
    body();
  } catch (...) {
    failure = std::current_exception();
  }
  // An op that has failed may have enqueued work too. Its own error tells more than one from here.
  try {
    make_wait(own, CU_STREAM_LEGACY);
  } catch (const Error&) {
    if (!failure) throw;
  }
  if (failure) std::rethrow_exception(failure);
}

void CudaDevice::make_wait(CUstream waiting, CUstream earlier) {
  constexpr std::string_view action = "cannot order two streams";
  if (!handover_) {
    CUevent event = nullptr;
    check(driver().cuEventCreate(&event, CU_EVENT_DISABLE_TIMING), action);
    handover_.reset(event);
  }
  check(driver().cuEventRecord(handover_.get(), earlier), action);
  check(driver().cuStreamWaitEvent(waiting, handover_.get(), 0), action);
}

std::unique_ptr<Event> CudaDevice::make_event(bool timed) {
  return std::make_unique<CudaEvent>(*this, timed);
}

Resource CudaDevice::own_stream(void* stream) {
  return {stream, [](void* owned) { driver().cuStreamDestroy(static_cast<CUstream>(owned)); }};
}

Resource CudaDevice::pin(size_t bytes) {
  void* address = nullptr;
  check(driver().cuMemHostAlloc(&address, bytes, 0), "cannot pin host memory");
  return {address, [](void* owned) { driver().cuMemFreeHost(owned); }};
}

bool CudaDevice::is_captured() {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  check(driver().cuStreamIsCapturing(queue(), &status), "cannot use the stream");
  return status != CU_STREAM_CAPTURE_STATUS_NONE;
}

Location CudaDevice::locate(const void* address, size_t bytes) {
  std::array names{CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                   CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                   CU_POINTER_ATTRIBUTE_RANGE_SIZE};
  unsigned type = 0;
  unsigned managed = 0;
  int index = 0;
  CUdeviceptr start = 0;
  size_t size = 0;
  std::array<void*, names.size()> values{&type, &managed, &index, &start, &size};
  check(driver().cuPointerGetAttributes(names.size(), names.data(), values.data(),
                                        on_device(address)),
        "cannot tell where some memory is");
  if (managed != 0) return {Location::Kind::managed};
  if (type == CU_MEMORYTYPE_DEVICE) return {Location::Kind::device, index};
  const bool all_pinned = type == CU_MEMORYTYPE_HOST && on_device(address) >= start &&
                          on_device(address) + bytes <= start + size;
  return {all_pinned ? Location::Kind::pinned : Location::Kind::pageable};
}

}  // namespace kerndock::device
