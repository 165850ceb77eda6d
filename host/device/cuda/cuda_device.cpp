#include "device/cuda/cuda_device.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/error.hpp"
#include "device/cuda/cuda_module.hpp"

namespace kerndock::device {
namespace {

/// An idle host keeps this share of a GPU's memory for its next job, and gives back the rest.
constexpr size_t kept_share = 4;

template <class Word>
Word word_at(std::span<const std::byte> bytes, size_t offset = 0) {
  Word word{};
  std::memcpy(&word, bytes.subspan(offset).data(), sizeof word);
  return word;
}

}  // namespace

CudaDevice::CudaDevice(const Info& info) : Device(info) {
  const Driver& api = driver();
  check(api.cuDeviceGet(&handle_, info.index), "cannot open the GPU");
  check(api.cuDevicePrimaryCtxRetain(&context_, handle_), "cannot open the GPU");
  check(api.cuCtxGetId(context_, &context_id_), "cannot open the GPU");
  activate();
  CUstream stream = nullptr;
  check(api.cuStreamCreate(&stream, CU_STREAM_DEFAULT), "cannot make a stream");
  stream_.reset(stream);

  CUmemPoolProps properties{};
  properties.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location = {CU_MEM_LOCATION_TYPE_DEVICE, info.index};
  CUmemoryPool pool = nullptr;
  check(api.cuMemPoolCreate(&pool, &properties), "cannot make a memory pool");
  pool_.reset(pool);
  cuuint64_t kept = info.memory / kept_share;
  check(api.cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &kept),
        "cannot make a memory pool");
}

CudaDevice::~CudaDevice() { driver().cuCtxSetCurrent(context_); }

bool CudaDevice::was_reset() const {
  unsigned long long id = 0;  // a context that is started again keeps its handle, but not its id
  const CUresult result = driver().cuCtxGetId(context_, &id);
  return result == CUDA_SUCCESS ? id != context_id_ : result == CUDA_ERROR_CONTEXT_IS_DESTROYED;
}

void CudaDevice::activate() {
  check(was_reset() ? CUDA_ERROR_CONTEXT_IS_DESTROYED : driver().cuCtxSetCurrent(context_),
        "cannot use the GPU");
}

void CudaDevice::synchronize() { check(driver().cuStreamSynchronize(queue()), "the GPU failed"); }

bool CudaDevice::is_lost() {
  return was_reset() || driver().cuStreamSynchronize(queue()) != CUDA_SUCCESS;
}

int CudaDevice::attribute(int attribute) {
  int value = 0;
  check(driver().cuDeviceGetAttribute(&value, static_cast<CUdevice_attribute>(attribute), handle_),
        "cannot query the GPU");
  return value;
}

std::unique_ptr<Module> CudaDevice::load(std::span<const std::byte> image) {
  return std::make_unique<CudaModule>(*this, image);
}

std::byte* CudaDevice::acquire(size_t bytes, const Label& label) {
  bytes = std::max<size_t>(bytes, 1);
  if (sanitizing_) {
    auto memory = GuardedMemory::make(info().index, bytes, label, queue());
    if (!memory) return nullptr;
    std::byte* address = memory->data();
    guarded_[address] = std::move(memory);
    return address;
  }
  return recording_ ? acquire_for_graph(bytes) : from_pool(bytes, queue());
}

std::byte* CudaDevice::from_pool(size_t bytes, CUstream stream) {
  CUdeviceptr address = 0;
  const CUresult result = driver().cuMemAllocFromPoolAsync(&address, bytes, pool_.get(), stream);
  if (result == CUDA_ERROR_OUT_OF_MEMORY) return nullptr;
  check(result, "cannot allocate memory");
  return reinterpret_cast<std::byte*>(address);
}

void CudaDevice::give_back_memory() {
  synchronize();
  check(driver().cuMemPoolTrimTo(pool_.get(), 0), "cannot trim the memory pool");
}

void CudaDevice::release(std::byte* address, size_t bytes) noexcept {
  if (recording_) {
    recording_->idle.emplace(std::max<size_t>(bytes, 1), address);
    return;
  }
  const auto guarded = guarded_.find(address);
  if (guarded == guarded_.end()) {
    driver().cuMemFreeAsync(on_device(address), queue());
    return;
  }
  inspect(*guarded->second);
  guarded_.erase(guarded);
}

size_t CudaDevice::free_memory() {
  size_t free_bytes = 0;
  size_t total_bytes = 0;
  check(driver().cuMemGetInfo(&free_bytes, &total_bytes), "cannot query the GPU's memory");
  return std::min(free_bytes, Device::free_memory());
}

bool CudaDevice::holds(const void* address) {
  unsigned type = 0;
  driver().cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, on_device(address));
  return type == CU_MEMORYTYPE_DEVICE;
}

void CudaDevice::relabel(const void* address, const Label& label) {
  if (const auto found = guarded_.find(address); found != guarded_.end()) {
    found->second->relabel(label);
  }
}

void CudaDevice::copy(void* to, const void* from, size_t bytes) {
  if (bytes == 0 || to == from) return;
  check(driver().cuMemcpyAsync(on_device(to), on_device(from), bytes, queue()), "a copy failed");
}

void CudaDevice::fill(void* to, std::span<const std::byte> element, size_t count) {
  if (count == 0) return;
  const Driver& api = driver();
  const size_t size = element.size();
  const CUdeviceptr start = on_device(to);
  constexpr std::string_view action = "a fill failed";
  if (size == 1) {
    return check(api.cuMemsetD8Async(start, word_at<uint8_t>(element), count, queue()), action);
  }
  if (size == 2) {
    return check(api.cuMemsetD16Async(start, word_at<uint16_t>(element), count, queue()), action);
  }
  if (std::ranges::equal(element.first(size - 4), element.last(size - 4))) {  // all words alike
    return check(api.cuMemsetD32Async(start, word_at<uint32_t>(element), count * size / 4, queue()),
                 action);
  }
  // The driver fills with words only: write one element, then keep doubling it.
  for (size_t offset = 0; offset < size; offset += 4) {
    check(api.cuMemsetD32Async(start + offset, word_at<uint32_t>(element, offset), 1, queue()),
          action);
  }
  for (size_t done = 1; done < count; done *= 2) {
    copy(static_cast<std::byte*>(to) + done * size, to, std::min(done, count - done) * size);
  }
}

void CudaDevice::upload(void* to, size_t bytes, const std::function<void(void*)>& produce) {
  activate();
  staging_.upload(to, bytes, produce);
}

void CudaDevice::download(const void* from, size_t bytes, void* to) {
  if (bytes == 0) return;
  activate();
  staging_.download(from, bytes, to);
}

void CudaDevice::set_sanitizing(bool on) {
  sanitizing_ = on;
  findings_.clear();
}

void CudaDevice::inspect(GuardedMemory& memory) {
  if (!sanitizing_ || is_lost()) return;
  if (const auto damage = memory.inspect()) {
    findings_.push_back({FindingKind::out_of_bounds, {}, 0, *damage});
  }
}

std::vector<Finding> CudaDevice::take_findings() {
  if (!sanitizing_) return {};
  const CUresult result = driver().cuStreamSynchronize(queue());
  if (result == CUDA_ERROR_ILLEGAL_ADDRESS) {
    findings_.push_back(
        {FindingKind::out_of_bounds, {}, 0, "a kernel read or wrote outside every buffer"});
  } else if (result == CUDA_ERROR_MISALIGNED_ADDRESS) {
    findings_.push_back({FindingKind::misaligned, {}, 0, "a kernel used a misaligned address"});
  }
  for (const auto& [address, memory] : guarded_) inspect(*memory);
  for (Finding& finding : findings_) finding.message += "; --device emu shows the line and thread";
  sanitizing_ = result == CUDA_SUCCESS;  // the error would be found again and again
  return std::exchange(findings_, {});
}

}  // namespace kerndock::device
