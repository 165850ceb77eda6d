// The driver's virtual memory management, in which addresses and memory are allocated apart.

#include <bit>
#include <cstring>

#include "core/round_up.hpp"
#include "cuda_api/functions/operations.hpp"
#include "cuda_api/functions/rows.hpp"

namespace kerndock::cuda_api {
namespace {

constexpr size_t granularity = size_t{2} << 20;

bool is_granular(size_t bytes) { return bytes > 0 && bytes % granularity == 0; }

Gpu& gpu_at_driver_location(ApiCall& call, const CUmemLocation& location) {
  return gpu_at(call, {static_cast<cudaMemLocationType>(location.type), location.id});
}

void get_granularity(ApiCall& call, size_t* bytes, const CUmemAllocationProp* properties) {
  gpu_at_driver_location(call, given(properties).location);
  given(bytes) = granularity;
}

/// A wish for a certain address is only a hint, and is not followed.
void reserve_range(ApiCall& call, void** address, size_t bytes, size_t alignment, void* /*wish*/,
                   uint64_t flags) {
  require(address != nullptr && is_granular(bytes) && flags == 0);
  require(alignment == 0 || std::has_single_bit(alignment));
  alignment = std::max(alignment, granularity);
  require(bytes <= SIZE_MAX - alignment, cudaErrorMemoryAllocation);
  platform::Pages addresses = platform::reserve_addresses(bytes + alignment);
  platform::Pages behind = platform::reserve_addresses(bytes);
  require(addresses && behind, cudaErrorMemoryAllocation);
  auto* start = reinterpret_cast<std::byte*>(
      round_up(reinterpret_cast<uintptr_t>(addresses.get()), alignment));
  call.session().allocations.reservations[start] = {std::move(addresses), std::move(behind), bytes};
  *address = start;
}

void free_range(ApiCall& call, std::byte* address, size_t bytes) {
  Allocations& allocations = call.session().allocations;
  const auto found = allocations.reservations.find(address);
  require(found != allocations.reservations.end() && found->second.bytes == bytes);
  require(!allocations.overlaps_any(address, bytes));
  allocations.reservations.erase(found);
}

void create_physical(ApiCall& call, void** handle, size_t bytes,
                     const CUmemAllocationProp* properties, uint64_t flags) {
  require(is_granular(bytes) && flags == 0 &&
          given(properties).type == CU_MEM_ALLOCATION_TYPE_PINNED);
  auto physical = std::make_shared<PhysicalMemory>();
  physical->device = gpu_at_driver_location(call, properties->location).number;
  physical->bytes = bytes;
  physical->properties = *properties;
  if (bytes <= call.session().emu.free_memory())
    physical->memory = platform::make_unmapped_memory(bytes);
  require(static_cast<bool>(physical->memory), cudaErrorMemoryAllocation);
  call.give(handle, std::move(physical));
}

void release_physical(ApiCall& call, const void* handle) {
  auto& physical = call.get<PhysicalMemory>(handle, cudaErrorInvalidValue);
  if (--physical.users == 0) call.session().handles.remove(physical);
}

void retain_physical(ApiCall& call, void** handle, const void* address) {
  const BlockPtr block = call.session().allocations.locate(address).block;
  require(block && block->mapped);
  call.give(handle, block->mapped);
  ++block->mapped->users;
}

void get_physical_properties(ApiCall& call, CUmemAllocationProp* properties, const void* handle) {
  given(properties) = call.get<PhysicalMemory>(handle, cudaErrorInvalidValue).properties;
}

void map_physical(ApiCall& call, std::byte* address, size_t bytes, size_t offset,
                  const void* handle, uint64_t flags) {
  Session& session = call.session();
  const auto physical = call.share<PhysicalMemory>(handle, cudaErrorInvalidValue);
  require(is_granular(bytes) && flags == 0);
  require(offset == 0 && bytes == physical->bytes, cudaErrorNotSupported);
  const auto after = session.allocations.reservations.upper_bound(address);
  require(after != session.allocations.reservations.begin());
  const auto& [start, reservation] = *std::prev(after);
  const size_t position = address - start;
  require(position % granularity == 0 && position < reservation.bytes &&
          bytes <= reservation.bytes - position &&
          !session.allocations.overlaps_any(address, bytes));
  std::byte* const on_host = reservation.behind.get() + position;
  require(platform::map_memory(physical->memory, on_host, bytes), cudaErrorMemoryAllocation);

  ptx::Memory& memory = session.emu.memory();
  // The same bytes may be mapped elsewhere too, so the sanitizer cannot know which are written.
  memory.adopt(address, on_host, bytes, call.label_for(HostAccess::unknown));
  memory.map_on(address, 0);  // until cuMemSetAccess
  const BlockPtr block = session.allocations.add(MemoryKind::device, address, bytes, nullptr);
  block->device = physical->device;
  block->adopted = {address, {&memory}};
  block->mapped = physical;
}

/// Returns the mappings that make up a range exactly.
std::vector<BlockPtr> mappings_in(ApiCall& call, std::byte* address, size_t bytes) {
  require(bytes > 0);
  std::vector<BlockPtr> blocks;
  for (size_t done = 0; done < bytes; done += blocks.back()->bytes) {
    const BlockPtr& block =
        blocks.emplace_back(call.session().allocations.starting_at(address + done));
    require(block && block->mapped && block->bytes <= bytes - done);
  }
  return blocks;
}

void unmap_range(ApiCall& call, std::byte* address, size_t bytes) {
  Session& session = call.session();
  drain_all(session, call.lock());
  for (const BlockPtr& block : mappings_in(call, address, bytes)) {
    platform::unmap_memory(session.emu.on_host(block->data), block->bytes);
    session.allocations.remove(*block);
  }
}

/// emu does not tell reading from writing here: either allows both.
void set_range_access(ApiCall& call, std::byte* address, size_t bytes, const CUmemAccessDesc* list,
                      size_t count) {
  ptx::Memory& memory = call.session().emu.memory();
  for (const BlockPtr& block : mappings_in(call, address, bytes)) {
    ptx::DeviceSet devices = memory.find(block->data, 1)->devices;
    for (const CUmemAccessDesc& access : std::span(&given(list), count)) {
      const ptx::DeviceSet bit = gpu_at_driver_location(call, access.location).bit();
      devices = access.flags != CU_MEM_ACCESS_FLAGS_PROT_NONE ? devices | bit : devices & ~bit;
    }
    memory.map_on(block->data, devices);
  }
}

void get_range_access(ApiCall& call, uint64_t* flags, const CUmemLocation* location,
                      void* address) {
  const auto allocation = call.session().emu.memory().find(address, 1);
  require(allocation != nullptr);
  const bool is_allowed =
      (allocation->devices & gpu_at_driver_location(call, given(location)).bit()) != 0;
  given(flags) = is_allowed ? CU_MEM_ACCESS_FLAGS_PROT_READWRITE : CU_MEM_ACCESS_FLAGS_PROT_NONE;
}

}  // namespace

Rows virtual_memory_rows() {
  return {
      row<get_granularity>("cuMemGetAllocationGranularity"),
      row<reserve_range>("cuMemAddressReserve"),
      row<free_range>("cuMemAddressFree"),
      row<create_physical>("cuMemCreate"),
      row<release_physical>("cuMemRelease"),
      row<retain_physical>("cuMemRetainAllocationHandle"),
      row<get_physical_properties>("cuMemGetAllocationPropertiesFromHandle"),
      row<map_physical>("cuMemMap"),
      row<unmap_range>("cuMemUnmap"),
      row<set_range_access>("cuMemSetAccess"),
      row<get_range_access>("cuMemGetAccess"),
  };
}

}  // namespace kerndock::cuda_api
