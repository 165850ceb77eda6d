#include "device/cuda/cuda_stream.hpp"

#include <algorithm>
#include <cstring>

#include "core/error.hpp"
#include "device/cuda/cuda_device.hpp"

namespace kerndock::device {
namespace {

template <class Word>
Word word_at(std::span<const std::byte> bytes, size_t offset = 0) {
  Word word{};
  std::memcpy(&word, bytes.subspan(offset).data(), sizeof word);
  return word;
}

}  // namespace

void CudaEvent::synchronize() { check(driver().cuEventSynchronize(get()), "the GPU failed"); }

double CudaEvent::milliseconds_since(Event& earlier) {
  synchronize();
  float elapsed = 0;
  check(driver().cuEventElapsedTime(&elapsed, static_cast<CudaEvent&>(earlier).get(), get()),
        "cannot read a time");
  return elapsed;
}

CudaStream::CudaStream(CudaDevice& device, OwnedStream owned)
    : Stream(device, owned.get(), nullptr), owned_(std::move(owned)) {}

CudaStream::CudaStream(Stream& home, CUstream borrowed) : Stream(home.device(), borrowed, &home) {}

CudaDevice& CudaStream::gpu() const { return static_cast<CudaDevice&>(device()); }

std::unique_ptr<Stream> CudaStream::borrow(void* handle) {
  // The default stream goes by its name, since null is another stream to code that was built with
  // --default-stream=per-thread.
  return std::make_unique<CudaStream>(
      home(), handle != nullptr ? static_cast<CUstream>(handle) : CU_STREAM_LEGACY);
}

std::byte* CudaStream::acquire(size_t bytes, const Label& label) {
  bytes = std::max<size_t>(bytes, 1);
  CudaSanitizer& sanitizer = gpu().sanitizer();
  return sanitizer.is_enabled() ? sanitizer.allocate(bytes, label, get())
                                : gpu().allocate_from_pool(bytes, get());
}

void CudaStream::release(std::byte* address, size_t /*bytes*/) noexcept {
  if (!gpu().sanitizer().release(address, *this))
    driver().cuMemFreeAsync(on_device(address), get());
}

void CudaStream::copy(void* to, const void* from, size_t bytes) {
  if (bytes == 0 || to == from) return;
  check(driver().cuMemcpyAsync(on_device(to), on_device(from), bytes, get()), "a copy failed");
}

void CudaStream::fill(void* to, std::span<const std::byte> element, size_t count) {
  if (count == 0) return;
  const Driver& api = driver();
  const size_t size = element.size();
  const CUdeviceptr start = on_device(to);
  constexpr std::string_view action = "a fill failed";
  if (size == 1) {
    return check(api.cuMemsetD8Async(start, word_at<uint8_t>(element), count, get()), action);
  }
  if (size == 2) {
    return check(api.cuMemsetD16Async(start, word_at<uint16_t>(element), count, get()), action);
  }
  if (std::ranges::equal(element.first(size - 4), element.last(size - 4))) {  // all words alike
    return check(api.cuMemsetD32Async(start, word_at<uint32_t>(element), count * size / 4, get()),
                 action);
  }
  // The driver fills with words only: write one element, then keep doubling it.
  for (size_t offset = 0; offset < size; offset += 4) {
    check(api.cuMemsetD32Async(start + offset, word_at<uint32_t>(element, offset), 1, get()),
          action);
  }
  for (size_t done = 1; done < count; done *= 2) {
    copy(static_cast<std::byte*>(to) + done * size, to, std::min(done, count - done) * size);
  }
}

void CudaStream::synchronize() { check(driver().cuStreamSynchronize(get()), "the GPU failed"); }

bool CudaStream::is_lost() {
  return device().was_reset() || driver().cuStreamSynchronize(get()) != CUDA_SUCCESS;
}

void CudaStream::record(Event& event) {
  check(driver().cuEventRecord(static_cast<CudaEvent&>(event).get(), get()), "the GPU failed");
}

void CudaStream::wait_for(Event& event) {
  check(driver().cuStreamWaitEvent(get(), static_cast<CudaEvent&>(event).get(), 0),
        "cannot order two streams");
}

bool CudaStream::is_captured() {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  check(driver().cuStreamIsCapturing(get(), &status), "cannot use the stream");
  return status != CU_STREAM_CAPTURE_STATUS_NONE;
}

void CudaStream::on_default_stream(const std::function<void(Stream&)>& body) {
  if (get() == CU_STREAM_LEGACY || is_captured()) return body(*this);
  CudaStream legacy(home(), CU_STREAM_LEGACY);
  make_wait(legacy, *this);
  try {
    body(legacy);
  } catch (...) {
    // An op that fails may have enqueued work too.
    if (!legacy.is_lost()) make_wait(*this, legacy);
    throw;
  }
  make_wait(*this, legacy);
}

void CudaStream::make_wait(Stream& waiting, Stream& earlier) {
  if (!handover_) handover_ = device().make_event(false);
  earlier.record(*handover_);
  waiting.wait_for(*handover_);
}

}  // namespace kerndock::device
