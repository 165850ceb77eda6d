#include "device/cuda/cuda_device.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "core/error.hpp"
#include "core/source.hpp"
#include "device/cuda/cuda_module.hpp"
#include "device/cuda/cuda_stream.hpp"
#include "ptx/tensor_map.hpp"

namespace kerndock::device {
namespace {

/// An idle host keeps the GPU's memory divided by this for its next job, and gives back the rest.
constexpr size_t kept_share = 4;

/// For a smaller transfer, the driver's own staging is as fast as a pinned buffer of ours.
constexpr size_t least_pinned_bytes = size_t{256} << 10;

void transfer(StagingPool::Slot& slot, void* to, const void* from, size_t bytes) {
  auto* const stream = static_cast<CUstream>(slot.stream().handle());
  check(driver().cuMemcpyAsync(on_device(to), on_device(from), bytes, stream), "a transfer failed");
  check(driver().cuStreamSynchronize(stream), "a transfer failed");
}

}  // namespace

CudaDevice::CudaDevice(const Info& info) : Device(info), sanitizer_(info.index) {
  const Driver& api = driver();
  check(api.cuDeviceGet(&handle_, info.index), "cannot open the GPU");
  check(api.cuDevicePrimaryCtxRetain(&context_, handle_), "cannot open the GPU");
  check(api.cuCtxGetId(context_, &context_id_), "cannot open the GPU");
  activate();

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
  // A context that is started again keeps its handle, but gets a new id.
  unsigned long long id = 0;
  const CUresult result = driver().cuCtxGetId(context_, &id);
  return result == CUDA_SUCCESS ? id != context_id_ : result == CUDA_ERROR_CONTEXT_IS_DESTROYED;
}

void CudaDevice::activate() {
  check(was_reset() ? CUDA_ERROR_CONTEXT_IS_DESTROYED : driver().cuCtxSetCurrent(context_),
        "cannot use the GPU");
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

std::unique_ptr<Stream> CudaDevice::make_stream(bool blocking) {
  return std::make_unique<CudaStream>(*this, create_stream(blocking));
}

std::unique_ptr<Event> CudaDevice::make_event(bool timed) {
  return std::make_unique<CudaEvent>(timed);
}

void CudaDevice::destroy_stream_handle(void* handle) {
  driver().cuStreamDestroy(static_cast<CUstream>(handle));
}

void CudaDevice::share_with_application(bool may_record) {
  may_record_ = may_record;
  if (may_record) graph_recorder_.spare_the_default_stream();
}

std::byte* CudaDevice::allocate_from_pool(size_t bytes, CUstream stream) {
  CUdeviceptr address = 0;
  const CUresult result = driver().cuMemAllocFromPoolAsync(&address, bytes, pool_.get(), stream);
  if (result == CUDA_ERROR_OUT_OF_MEMORY) return nullptr;
  check(result, "cannot allocate memory");
  return reinterpret_cast<std::byte*>(address);
}

void CudaDevice::trim_memory_pool() {
  check(driver().cuMemPoolTrimTo(pool_.get(), 0), "cannot trim the memory pool");
}

size_t CudaDevice::free_memory() {
  size_t free_bytes = 0;
  size_t total_bytes = 0;
  check(driver().cuMemGetInfo(&free_bytes, &total_bytes), "cannot query the GPU's memory");
  return std::min(free_bytes, Device::free_memory());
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

PinnedMemory CudaDevice::allocate_pinned(size_t bytes) {
  void* address = nullptr;
  check(driver().cuMemHostAlloc(&address, bytes, 0), "cannot pin host memory");
  return {address, [](void* owned) { driver().cuMemFreeHost(owned); }};
}

void CudaDevice::upload(void* to, size_t bytes, const std::function<void(void*)>& produce) {
  activate();
  staging_.with_slot([&](StagingPool::Slot& slot) {
    const bool pins = slot.is_pinned() || bytes >= least_pinned_bytes;
    const auto pageable = std::make_unique_for_overwrite<std::byte[]>(pins ? 0 : bytes);
    void* piece = pins ? slot.pinned(piece_bytes) : pageable.get();
    produce(piece);
    transfer(slot, to, piece, bytes);
  });
}

void CudaDevice::download(const void* from, size_t bytes, void* to) {
  if (bytes == 0) return;
  activate();
  staging_.with_slot([&](StagingPool::Slot& slot) {
    if (!slot.is_pinned() && bytes < least_pinned_bytes) return transfer(slot, to, from, bytes);
    std::byte* piece = slot.pinned(piece_bytes);
    for (size_t done = 0; done < bytes; done += piece_bytes) {
      const size_t size = std::min(piece_bytes, bytes - done);
      transfer(slot, piece, static_cast<const std::byte*>(from) + done, size);
      std::memcpy(static_cast<std::byte*>(to) + done, piece, size);
    }
  });
}

void CudaDevice::encode_tensor_map(const ptx::TensorMap& map, std::byte* to) {
  if (info().capability < 90) {
    throw device_error("a tensor map needs sm_90, and {} is sm_{}", info().id(), info().capability);
  }
  std::array<cuuint64_t, ptx::TensorMap::max_rank> extents{};
  std::array<cuuint64_t, ptx::TensorMap::max_rank> strides{};
  std::ranges::copy(map.extents, extents.begin());
  std::ranges::copy(map.strides, strides.begin());
  CUtensorMap encoded{};
  check(driver().cuTensorMapEncodeTiled(
            &encoded, static_cast<CUtensorMapDataType>(map.data_type), map.rank(),
            reinterpret_cast<void*>(map.address), extents.data(), strides.data(), map.box.data(),
            map.steps.data(), CU_TENSOR_MAP_INTERLEAVE_NONE,
            static_cast<CUtensorMapSwizzle>(map.swizzle), CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
            static_cast<CUtensorMapFloatOOBfill>(map.fills_with_nan)),
        "cannot make a tensor map");
  std::memcpy(to, &encoded, sizeof encoded);
}

}  // namespace kerndock::device
