// Device, pinned, registered and managed memory, and questions about pointers.

#include <cstring>

#include "core/round_up.hpp"
#include "cuda_api/functions/operations.hpp"
#include "cuda_api/functions/rows.hpp"
#include "cuda_api/work/capture.hpp"

namespace kerndock::cuda_api {
namespace {

constexpr size_t pitch_alignment = 512;

/// No bytes give a null pointer.
void allocate_of_kind(ApiCall& call, MemoryKind kind, void** address, size_t bytes,
                      unsigned flags) {
  Context& context = call.context();
  require(address != nullptr);
  *address = nullptr;
  if (bytes == 0) return;
  refuse_unsafe_call(call);
  Session& session = call.session();
  const HostAccess access =
      kind == MemoryKind::device ? HostAccess::forbidden : HostAccess::allowed;
  const BlockPtr block = session.allocations.allocate(kind, bytes, context, call.label_for(access));
  block->flags = flags;
  session.shares_memory_with_host |= kind != MemoryKind::device;
  *address = block->data;
}

void allocate_device(ApiCall& call, void** address, size_t bytes) {
  call.context();
  require(bytes > 0 || !call.function().is_driver);
  allocate_of_kind(call, MemoryKind::device, address, bytes, 0);
}

size_t product_or_fail(size_t a, size_t b) {
  require(b == 0 || a <= SIZE_MAX / b, cudaErrorMemoryAllocation);
  return a * b;
}

void allocate_pitched(ApiCall& call, void** address, size_t* pitch, size_t width, size_t height) {
  require(width <= SIZE_MAX - pitch_alignment, cudaErrorMemoryAllocation);
  given(pitch) = height > 0 ? round_up(width, pitch_alignment) : 0;
  allocate_device(call, address, product_or_fail(*pitch, height));
}

void allocate_3d(ApiCall& call, cudaPitchedPtr* result, cudaExtent extent) {
  given(result) = {nullptr, 0, extent.width, extent.height};
  allocate_pitched(call, &result->ptr, &result->pitch, extent.width,
                   product_or_fail(extent.height, extent.depth));
}

void allocate_managed(ApiCall& call, void** address, size_t bytes, unsigned flags) {
  call.context();
  require(flags == cudaMemAttachGlobal || flags == cudaMemAttachHost);
  require(bytes > 0 || !call.function().is_driver);
  allocate_of_kind(call, MemoryKind::managed, address, bytes, flags);
}

void allocate_pinned_with_flags(ApiCall& call, void** address, size_t bytes, unsigned flags) {
  require(flags <= (cudaHostAllocPortable | cudaHostAllocMapped | cudaHostAllocWriteCombined));
  allocate_of_kind(call, MemoryKind::pinned, address, bytes, flags);
}

void allocate_pinned(ApiCall& call, void** address, size_t bytes) {
  allocate_pinned_with_flags(call, address, bytes, 0);
}

/// Freeing waits for the GPUs, any of which may be using the memory.
void free_block(ApiCall& call, const BlockPtr& block) {
  Session& session = call.session();
  drain_all(session, call.lock());
  wait_for(call, call.context(), {});
  note_freed(session, block);
  if (block->belongs_to_graph) session.emu.memory().map_on(block->data, 0);
}

void free_device(ApiCall& call, void* address) {
  call.context();
  refuse_unsafe_call(call);
  if (address == nullptr) return;
  const BlockPtr block = call.session().allocations.starting_at(address);
  if (!block || !block->storage || block->kind == MemoryKind::pinned || !block->is_live) {
    refuse_pointer(call, address, "the start of a device or managed allocation");
  }
  free_block(call, block);
}

void free_pinned(ApiCall& call, void* address) {
  call.context();
  refuse_unsafe_call(call);
  if (address == nullptr) return;
  const BlockPtr block = call.session().allocations.starting_at(address);
  if (!block || block->kind != MemoryKind::pinned)
    refuse_pointer(call, address, "the start of a pinned allocation");
  free_block(call, block);
}

void register_host(ApiCall& call, void* address, size_t bytes, unsigned flags) {
  Context& context = call.context();
  Session& session = call.session();
  refuse_unsafe_call(call);
  require(address != nullptr && bytes > 0 && flags < 2 * cudaHostRegisterReadOnly);
  require((flags & (cudaHostRegisterIoMemory | cudaHostRegisterReadOnly)) == 0,
          cudaErrorNotSupported);
  auto* start = static_cast<std::byte*>(address);
  const MemoryKind kind = session.allocations.locate(start).kind;
  require(kind == MemoryKind::pageable || kind == MemoryKind::registered);
  // The interpreter needs every allocation to start at an address that suits any access.
  const size_t slack = reinterpret_cast<uintptr_t>(start) % 32;
  require(!session.allocations.overlaps_any(start, bytes) &&
              session.emu.memory().adopt(start - slack, start - slack, bytes + slack,
                                         call.label_for(HostAccess::allowed)),
          cudaErrorHostMemoryAlreadyRegistered);
  const BlockPtr block = session.allocations.add(MemoryKind::registered, start, bytes, &context);
  block->adopted = {start - slack, {&session.emu.memory()}};
  block->flags = flags;
  session.shares_memory_with_host = true;
}

void unregister_host(ApiCall& call, void* address) {
  call.context();
  refuse_unsafe_call(call);
  const Location location = call.session().allocations.locate(address);
  require(address != nullptr);
  require(location.kind != MemoryKind::pageable, cudaErrorHostMemoryNotRegistered);
  require(location.kind == MemoryKind::registered && location.start == address);
  free_block(call, location.block);
}

bool is_page_locked(MemoryKind kind) {
  return kind == MemoryKind::pinned || kind == MemoryKind::registered;
}

void get_mapped_pointer(ApiCall& call, void** device, void* host, unsigned flags) {
  call.context();
  require(flags == 0 && is_page_locked(call.session().allocations.locate(host).kind));
  given(device) = host;
}

void get_host_flags(ApiCall& call, unsigned* flags, void* host) {
  const Location location = call.session().allocations.locate(host);
  require(is_page_locked(location.kind));
  given(flags) = location.block->flags | cudaHostAllocMapped;
}

void get_memory_info(ApiCall& call, size_t* free_bytes, size_t* total_bytes) {
  call.context();
  store_if_wanted(free_bytes, call.session().emu.free_memory());
  store_if_wanted(total_bytes, call.session().emu.memory_limit());
}

void get_address_range(ApiCall& call, void** start, size_t* bytes, const void* address) {
  call.context();
  const Location location = call.session().allocations.locate(address);
  require(location.kind != MemoryKind::pageable, cudaErrorSymbolNotFound);
  store_if_wanted(start, location.start);
  store_if_wanted(bytes, location.bytes);
}

int device_of(const Location& location) {
  if (location.kind == MemoryKind::pageable) return cudaInvalidDeviceId;
  return location.block ? location.block->device : 0;
}

/// Only the fields that CUDA 12 has are written.
void get_pointer_attributes(ApiCall& call, cudaPointerAttributes* attributes, void* address) {
  constexpr cudaMemoryType types[] = {cudaMemoryTypeUnregistered, cudaMemoryTypeDevice,
                                      cudaMemoryTypeManaged, cudaMemoryTypeHost,
                                      cudaMemoryTypeHost};
  const Location location = call.session().allocations.locate(address);
  given(attributes).type = types[static_cast<size_t>(location.kind)];
  attributes->device = device_of(location);
  attributes->devicePointer = location.kind != MemoryKind::pageable ? address : nullptr;
  attributes->hostPointer = location.kind != MemoryKind::device ? address : nullptr;
}

/// Writes one CUpointer_attribute. For pageable memory that is a null value.
void write_pointer_attribute(ApiCall& call, void* result, int attribute, void* address) {
  const Location location = call.session().allocations.locate(address);
  const MemoryBlock* block = location.block.get();
  const bool is_known = location.kind != MemoryKind::pageable;
  const auto write = [&](auto value) {
    std::memcpy(&given(static_cast<char*>(result)), &value, sizeof value);
  };
  switch (attribute) {
    case CU_POINTER_ATTRIBUTE_CONTEXT:
      return write(block != nullptr && block->owner != nullptr ? block->owner->handle : nullptr);
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
      if (!is_known) return write(0);
      return write(is_page_locked(location.kind) ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE);
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
      return write(is_known ? address : nullptr);
    case CU_POINTER_ATTRIBUTE_HOST_POINTER:
      return write(location.kind != MemoryKind::device ? address : nullptr);
    case CU_POINTER_ATTRIBUTE_BUFFER_ID:
      return write(block != nullptr ? block->number : uint64_t{0});
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
      return write(unsigned{location.kind == MemoryKind::managed});
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
      return write(device_of(location));
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
    case CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR:
      return write(location.start);
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
    case CU_POINTER_ATTRIBUTE_MAPPING_SIZE:
      return write(location.bytes);
    case CU_POINTER_ATTRIBUTE_MAPPED:
      return write(unsigned{is_known});
    case CU_POINTER_ATTRIBUTE_SYNC_MEMOPS:
      return write(unsigned{block != nullptr && block->synchronizes_copies});
    case CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE:
    case CU_POINTER_ATTRIBUTE_IS_GPU_DIRECT_RDMA_CAPABLE:
      return write(0U);
    case CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE:
      return write(block != nullptr && block->pool ? block->pool->handle : nullptr);
    default:
      lacks(fmt::format("emu does not offer the pointer attribute {}", attribute));
  }
}

void get_pointer_attribute(ApiCall& call, void* result, int attribute, void* address) {
  const MemoryKind kind = call.session().allocations.locate(address).kind;
  require(kind != MemoryKind::pageable);
  require(kind != MemoryKind::device || attribute != CU_POINTER_ATTRIBUTE_HOST_POINTER);
  write_pointer_attribute(call, result, attribute, address);
}

void get_listed_pointer_attributes(ApiCall& call, unsigned count, const int* attributes,
                                   void** results, void* address) {
  require(attributes != nullptr && results != nullptr);
  for (unsigned index = 0; index < count; ++index) {
    write_pointer_attribute(call, results[index], attributes[index], address);
  }
}

/// The one attribute that can be set makes copies synchronous, as on emu they nearly always are.
void set_pointer_attribute(ApiCall& call, const unsigned* value, int attribute, void* address) {
  const Location location = call.session().allocations.locate(address);
  require(attribute == CU_POINTER_ATTRIBUTE_SYNC_MEMOPS && location.block != nullptr);
  location.block->synchronizes_copies = given(value) != 0;
}

Advice& advice_for(ApiCall& call, const void* address, size_t bytes) {
  call.context();
  Allocations& allocations = call.session().allocations;
  require(bytes > 0 && allocations.kind_of_range(address, bytes) == MemoryKind::managed);
  return allocations.locate(address).block->advice;
}

/// Returns the number of a GPU, or cudaCpuDeviceId.
int processor_at(ApiCall& call, const cudaMemLocation& location) {
  require(location.type >= cudaMemLocationTypeDevice &&
          location.type <= cudaMemLocationTypeHostNumaCurrent);
  return location.type == cudaMemLocationTypeDevice ? call.gpu(location.id).number
                                                    : cudaCpuDeviceId;
}

cudaMemLocation location_of_processor(int processor) {
  return {processor == cudaCpuDeviceId ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice,
          processor};
}

void prefetch_to_location(ApiCall& call, const void* address, size_t bytes,
                          cudaMemLocation location, unsigned flags, cudaStream_t stream) {
  require(flags == 0);
  call.stream(stream);
  const int processor = processor_at(call, location);
  advice_for(call, address, bytes).last_prefetch = processor;
}

void prefetch(ApiCall& call, const void* address, size_t bytes, int processor,
              cudaStream_t stream) {
  prefetch_to_location(call, address, bytes, location_of_processor(processor), 0, stream);
}

void advise_location(ApiCall& call, const void* address, size_t bytes, int kind,
                     cudaMemLocation location) {
  Advice& advice = advice_for(call, address, bytes);
  require(kind >= cudaMemAdviseSetReadMostly && kind <= cudaMemAdviseUnsetAccessedBy);
  if (kind <= cudaMemAdviseUnsetReadMostly) advice.read_mostly = kind == cudaMemAdviseSetReadMostly;
  if (kind == cudaMemAdviseSetPreferredLocation)
    advice.preferred_location = processor_at(call, location);
  if (kind == cudaMemAdviseUnsetPreferredLocation) advice.preferred_location = cudaInvalidDeviceId;
  if (kind == cudaMemAdviseSetAccessedBy) advice.accessed_by.insert(processor_at(call, location));
  if (kind == cudaMemAdviseUnsetAccessedBy) advice.accessed_by.erase(processor_at(call, location));
}

void advise(ApiCall& call, const void* address, size_t bytes, int kind, int processor) {
  advise_location(call, address, bytes, kind, location_of_processor(processor));
}

void get_range_attribute(ApiCall& call, int* values, size_t room, int attribute,
                         const void* address, size_t bytes) {
  const Advice& advice = advice_for(call, address, bytes);
  require(values != nullptr && room > 0 && room % sizeof(int) == 0);
  if (attribute == cudaMemRangeAttributeAccessedBy) {
    const size_t count = room / sizeof(int);
    std::fill_n(values, count, cudaInvalidDeviceId);
    std::copy_n(advice.accessed_by.begin(), std::min(count, advice.accessed_by.size()), values);
    return;
  }
  require(room == sizeof(int));
  if (attribute == cudaMemRangeAttributeReadMostly) {
    *values = advice.read_mostly ? 1 : 0;
  } else if (attribute == cudaMemRangeAttributePreferredLocation) {
    *values = advice.preferred_location;
  } else if (attribute == cudaMemRangeAttributeLastPrefetchLocation) {
    *values = advice.last_prefetch;
  } else {
    lacks(fmt::format("emu does not offer the range attribute {}", attribute));
  }
}

void get_range_attributes(ApiCall& call, int** values, const size_t* rooms, const int* attributes,
                          size_t count, const void* address, size_t bytes) {
  require(values != nullptr && rooms != nullptr && attributes != nullptr);
  for (size_t index = 0; index < count; ++index) {
    get_range_attribute(call, values[index], rooms[index], attributes[index], address, bytes);
  }
}

/// Host and GPUs may use managed memory at once, so its attachment to a stream changes nothing.
void attach_to_stream(ApiCall& call, cudaStream_t stream, void* address, size_t bytes,
                      unsigned flags) {
  const bool is_legacy = uncaptured_stream(call, stream).is_legacy();
  const Location location = call.session().allocations.locate(address);
  require(location.kind == MemoryKind::managed && location.start == address);
  require(bytes == 0 || bytes == location.bytes);
  require(flags == cudaMemAttachGlobal || flags == cudaMemAttachHost ||
          (flags == cudaMemAttachSingle && !is_legacy));
}

}  // namespace

void refuse_pointer(ApiCall& call, const void* address, std::string_view wanted) {
  const ptx::Memory& memory = call.session().emu.memory();
  const bool is_known = memory.neighbour_of(address) != ptx::Memory::Neighbour::none;
  fail_on_pointer(fmt::format("it needs {}, but was given {}", wanted,
                              is_known ? memory.describe(address) : "pageable host memory"));
}

Gpu& gpu_at(ApiCall& call, const cudaMemLocation& location) {
  if (location.type > cudaMemLocationTypeDevice) {
    lacks(fmt::format("emu does not offer {} for the host's memory", call.function().name));
  }
  require(location.type == cudaMemLocationTypeDevice);
  return call.gpu(location.id);
}

Rows memory_rows() {
  return {
      row<allocate_device>("cudaMalloc cuMemAlloc_v2"),
      row<allocate_pitched>("cudaMallocPitch cuMemAllocPitch_v2"),
      row<allocate_3d>("cudaMalloc3D"),
      row<allocate_managed>("cudaMallocManaged cuMemAllocManaged"),
      row<allocate_pinned>("cudaMallocHost cuMemAllocHost_v2"),
      row<allocate_pinned_with_flags>("cudaHostAlloc cuMemHostAlloc"),
      row<free_device>("cudaFree cuMemFree_v2"),
      row<free_pinned>("cudaFreeHost cuMemFreeHost"),
      row<register_host>("cudaHostRegister cuMemHostRegister cuMemHostRegister_v2"),
      row<unregister_host>("cudaHostUnregister cuMemHostUnregister"),
      row<get_mapped_pointer>("cudaHostGetDevicePointer cuMemHostGetDevicePointer_v2"),
      row<get_host_flags>("cudaHostGetFlags cuMemHostGetFlags"),
      row<get_memory_info>("cudaMemGetInfo cuMemGetInfo_v2"),
      row<get_address_range>("cuMemGetAddressRange_v2"),
      row<get_pointer_attributes>("cudaPointerGetAttributes"),
      row<get_pointer_attribute>("cuPointerGetAttribute"),
      row<get_listed_pointer_attributes>("cuPointerGetAttributes"),
      row<set_pointer_attribute>("cuPointerSetAttribute"),
      row<prefetch>("cudaMemPrefetchAsync cuMemPrefetchAsync"),
      row<prefetch_to_location>("cudaMemPrefetchAsync_v2 cuMemPrefetchAsync_v2"),
      row<advise>("cudaMemAdvise cuMemAdvise"),
      row<advise_location>("cudaMemAdvise_v2 cuMemAdvise_v2"),
      row<get_range_attribute>("cudaMemRangeGetAttribute cuMemRangeGetAttribute"),
      row<get_range_attributes>("cudaMemRangeGetAttributes cuMemRangeGetAttributes"),
      row<attach_to_stream>("cudaStreamAttachMemAsync cuStreamAttachMemAsync"),
  };
}

}  // namespace kerndock::cuda_api
