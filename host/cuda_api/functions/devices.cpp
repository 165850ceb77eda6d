// The GPUs, and what they say about themselves.

#include <cstddef>
#include <cstdio>
#include <cstring>

#include "core/round_up.hpp"
#include "cuda_api/functions/rows.hpp"

namespace kerndock::cuda_api {
namespace {

constexpr std::string_view gpu_name = "Kerndock emu";
constexpr int last_attribute = 147;  // in CUDA 13.0

enum class PropertyKind { integer, size, only_in_12 };

struct Property {
  CUdevice_attribute attribute;
  PropertyKind kind = PropertyKind::integer;
};

/// The fields of cudaDeviceProp after totalGlobalMem, up to the last that is not zero on emu. CUDA
/// 13 removed some, and a program may have either layout whichever toolkit built Kerndock.
constexpr Property properties_in_order[] = {
    {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, PropertyKind::size},
    {CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK},
    {CU_DEVICE_ATTRIBUTE_WARP_SIZE},
    {CU_DEVICE_ATTRIBUTE_MAX_PITCH, PropertyKind::size},
    {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK},
    {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X},
    {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y},
    {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z},
    {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X},
    {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y},
    {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z},
    {CU_DEVICE_ATTRIBUTE_CLOCK_RATE, PropertyKind::only_in_12},
    {CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY, PropertyKind::size},
    {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR},
    {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR},
    {CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT, PropertyKind::size},
    {CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT, PropertyKind::size},
    {CU_DEVICE_ATTRIBUTE_GPU_OVERLAP, PropertyKind::only_in_12},
    {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT},
    {CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT, PropertyKind::only_in_12},
    {CU_DEVICE_ATTRIBUTE_INTEGRATED},
    {CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY},
    {CU_DEVICE_ATTRIBUTE_COMPUTE_MODE, PropertyKind::only_in_12},
    {CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_WIDTH},
    {CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_MIPMAPPED_WIDTH},
    {CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_LINEAR_WIDTH, PropertyKind::only_in_12},
    {CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_WIDTH},
    {CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_HEIGHT},
    {CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_MIPMAPPED_WIDTH},
    {CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_MIPMAPPED_HEIGHT},
    {CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_WIDTH},
    {CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_HEIGHT},
    {CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_PITCH},
    {CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_GATHER_WIDTH},
    {CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_GATHER_HEIGHT},
    {CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_WIDTH},
    {CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_HEIGHT},
    {CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_DEPTH},
    {CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_WIDTH_ALTERNATE},
    {CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_HEIGHT_ALTERNATE},
    {CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_DEPTH_ALTERNATE},
    {CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURECUBEMAP_WIDTH},
    {CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_LAYERED_WIDTH},
    {CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_LAYERED_LAYERS},
    {CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LAYERED_WIDTH},
    {CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LAYERED_HEIGHT},
    {CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LAYERED_LAYERS},
    {CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURECUBEMAP_LAYERED_WIDTH},
    {CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURECUBEMAP_LAYERED_LAYERS},
    {CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE1D_WIDTH},
    {CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_WIDTH},
    {CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_HEIGHT},
    {CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE3D_WIDTH},
    {CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE3D_HEIGHT},
    {CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE3D_DEPTH},
    {CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE1D_LAYERED_WIDTH},
    {CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE1D_LAYERED_LAYERS},
    {CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_LAYERED_WIDTH},
    {CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_LAYERED_HEIGHT},
    {CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_LAYERED_LAYERS},
    {CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACECUBEMAP_WIDTH},
    {CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACECUBEMAP_LAYERED_WIDTH},
    {CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACECUBEMAP_LAYERED_LAYERS},
    {CU_DEVICE_ATTRIBUTE_SURFACE_ALIGNMENT, PropertyKind::size},
    {CU_DEVICE_ATTRIBUTE_CONCURRENT_KERNELS},
    {CU_DEVICE_ATTRIBUTE_ECC_ENABLED},
    {CU_DEVICE_ATTRIBUTE_PCI_BUS_ID},
    {CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID},
    {CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID},
    {CU_DEVICE_ATTRIBUTE_TCC_DRIVER},
    {CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT},
    {CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING},
    {CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, PropertyKind::only_in_12},
    {CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH},
    {CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE},
    {CU_DEVICE_ATTRIBUTE_MAX_PERSISTING_L2_CACHE_SIZE},
    {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR},
    {CU_DEVICE_ATTRIBUTE_STREAM_PRIORITIES_SUPPORTED},
    {CU_DEVICE_ATTRIBUTE_GLOBAL_L1_CACHE_SUPPORTED},
    {CU_DEVICE_ATTRIBUTE_LOCAL_L1_CACHE_SUPPORTED},
    {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, PropertyKind::size},
    {CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR},
    {CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY},
    {CU_DEVICE_ATTRIBUTE_MULTI_GPU_BOARD},
    {CU_DEVICE_ATTRIBUTE_MULTI_GPU_BOARD_GROUP_ID},
    {CU_DEVICE_ATTRIBUTE_HOST_NATIVE_ATOMIC_SUPPORTED},
    {CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO, PropertyKind::only_in_12},
    {CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS},
    {CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS},
    {CU_DEVICE_ATTRIBUTE_COMPUTE_PREEMPTION_SUPPORTED},
    {CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM},
    {CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH},
    {CU_DEVICE_ATTRIBUTE_COOPERATIVE_MULTI_DEVICE_LAUNCH, PropertyKind::only_in_12},
    {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, PropertyKind::size},
    {CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES},
    {CU_DEVICE_ATTRIBUTE_DIRECT_MANAGED_MEM_ACCESS_FROM_HOST},
    {CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR},
    {CU_DEVICE_ATTRIBUTE_MAX_ACCESS_POLICY_WINDOW_SIZE},
    {CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK, PropertyKind::size},
    {CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED},
    {CU_DEVICE_ATTRIBUTE_SPARSE_CUDA_ARRAY_SUPPORTED},
    {CU_DEVICE_ATTRIBUTE_READ_ONLY_HOST_REGISTER_SUPPORTED},
    {CU_DEVICE_ATTRIBUTE_TIMELINE_SEMAPHORE_INTEROP_SUPPORTED},
    {CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED},
};

constexpr size_t properties_size_in_12 = 1032;
constexpr size_t properties_size_in_13 = 1008;
static_assert(sizeof(cudaDeviceProp) ==
              (CUDART_VERSION < 13000 ? properties_size_in_12 : properties_size_in_13));

void count_gpus(ApiCall& call, int* count) {
  given(count) = static_cast<int>(call.session().gpus.size());
}

void get_gpu_handle(ApiCall& call, int* handle, int number) {
  given(handle) = call.gpu(number).number;
}

void copy_text(char* to, int room, std::string_view text) {
  require(to != nullptr && room > 0);
  to[text.copy(to, room - 1)] = '\0';
}

void get_gpu_name(ApiCall& call, char* name, int room, int gpu) {
  call.gpu(gpu);
  copy_text(name, room, gpu_name);
}

void get_uuid(ApiCall& call, cudaUUID_t* uuid, int gpu) {
  given(uuid) = {};
  gpu_name.copy(uuid->bytes, sizeof uuid->bytes);
  uuid->bytes[sizeof uuid->bytes - 1] = static_cast<char>(call.gpu(gpu).number);
}

void get_total_memory(ApiCall& call, size_t* bytes, int gpu) {
  call.gpu(gpu);
  given(bytes) = call.session().emu.memory_limit();
}

void get_gpu_attribute(ApiCall& call, int* value, int attribute, int gpu) {
  require(value != nullptr);
  const Gpu& asked = call.gpu(gpu);
  require(attribute > 0 && attribute <= last_attribute);
  *value = call.session().attribute(asked, attribute);
}

void get_capability(ApiCall& call, int* major, int* minor, int gpu) {
  get_gpu_attribute(call, major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, gpu);
  get_gpu_attribute(call, minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, gpu);
}

void get_properties(ApiCall& call, std::byte* result, int gpu) {
  require(result != nullptr);
  const Gpu& asked = call.gpu(gpu);
  cudaDeviceProp start{};
  get_gpu_name(call, start.name, sizeof start.name, gpu);
  get_uuid(call, &start.uuid, gpu);
  get_total_memory(call, &start.totalGlobalMem, gpu);
  const bool is_12 = call.function().runtime_version < 13000;
  size_t offset = offsetof(cudaDeviceProp, sharedMemPerBlock);
  std::memset(result, 0, is_12 ? properties_size_in_12 : properties_size_in_13);
  std::memcpy(result, &start, offset);
  for (const auto& [attribute, kind] : properties_in_order) {
    if (kind == PropertyKind::only_in_12 && !is_12) continue;
    const size_t bytes = kind == PropertyKind::size ? sizeof(size_t) : sizeof(int);
    const int64_t value = call.session().attribute(asked, attribute);
    offset = round_up(offset, bytes);
    std::memcpy(result + offset, &value, bytes);
    offset += bytes;
  }
}

void get_old_properties(ApiCall& call, CUdevprop* properties, int gpu) {
  const auto of = [&](int attribute) { return call.session().attribute(call.gpu(gpu), attribute); };
  given(properties) = {
      of(cudaDevAttrMaxThreadsPerBlock),
      {of(cudaDevAttrMaxBlockDimX), of(cudaDevAttrMaxBlockDimY), of(cudaDevAttrMaxBlockDimZ)},
      {of(cudaDevAttrMaxGridDimX), of(cudaDevAttrMaxGridDimY), of(cudaDevAttrMaxGridDimZ)},
      of(cudaDevAttrMaxSharedMemoryPerBlock),
      of(cudaDevAttrTotalConstantMemory),
      of(cudaDevAttrWarpSize),
      of(cudaDevAttrMaxPitch),
      of(cudaDevAttrMaxRegistersPerBlock),
      of(cudaDevAttrClockRate),
      of(cudaDevAttrTextureAlignment)};
}

/// All the GPUs are alike.
void choose_gpu(ApiCall& /*call*/, int* gpu, const void* wanted_properties) {
  require(wanted_properties != nullptr);
  given(gpu) = 0;
}

void get_bus_id(ApiCall& call, char* text, int room, int gpu) {
  const int bus = call.session().attribute(call.gpu(gpu), CU_DEVICE_ATTRIBUTE_PCI_BUS_ID);
  copy_text(text, room, fmt::format("0000:{:02X}:00.0", bus));
}

/// The text is domain:bus:device.function, without the domain or the function if it likes.
void find_by_bus_id(ApiCall& call, int* gpu, const char* text) {
  require(text != nullptr);
  const char* first_colon = std::strchr(text, ':');
  require(first_colon != nullptr);
  const bool has_domain = first_colon != std::strrchr(text, ':');
  const auto bus = static_cast<int>(std::strtol(has_domain ? first_colon + 1 : text, nullptr, 16));
  given(gpu) = call.gpu(bus - 1).number;
}

void get_widest_linear_texture(ApiCall& call, size_t* width) {
  given(width) = call.session().attribute(call.gpu(0), cudaDevAttrMaxTexture1DLinearWidth);
}

void can_access_peer(ApiCall& call, int* can, int gpu, int peer) {
  given(can) = &call.gpu(gpu) != &call.gpu(peer) ? 1 : 0;
}

void get_peer_attribute(ApiCall& call, int* value, int attribute, int gpu, int peer) {
  require(&call.gpu(gpu) != &call.gpu(peer), cudaErrorInvalidDevice);
  require(attribute >= cudaDevP2PAttrPerformanceRank && attribute <= 5);
  const bool is_offered = attribute == cudaDevP2PAttrAccessSupported ||
                          attribute == cudaDevP2PAttrNativeAtomicSupported;
  given(value) = is_offered ? 1 : 0;
}

}  // namespace

Rows device_rows() {
  return {
      row<count_gpus>("cudaGetDeviceCount cuDeviceGetCount"),
      row<get_gpu_handle>("cuDeviceGet"),
      row<get_gpu_name>("cuDeviceGetName"),
      row<get_uuid>("cuDeviceGetUuid cuDeviceGetUuid_v2"),
      row<get_total_memory>("cuDeviceTotalMem_v2"),
      row<get_gpu_attribute>("cudaDeviceGetAttribute cuDeviceGetAttribute"),
      row<get_capability>("cuDeviceComputeCapability"),
      row<get_properties>("cudaGetDeviceProperties cudaGetDeviceProperties_v2"),
      row<get_old_properties>("cuDeviceGetProperties"),
      row<choose_gpu>("cudaChooseDevice"),
      row<get_bus_id>("cudaDeviceGetPCIBusId cuDeviceGetPCIBusId"),
      row<find_by_bus_id>("cudaDeviceGetByPCIBusId cuDeviceGetByPCIBusId"),
      row<get_widest_linear_texture>(
          "cudaDeviceGetTexture1DLinearMaxWidth cuDeviceGetTexture1DLinearMaxWidth"),
      row<can_access_peer>("cudaDeviceCanAccessPeer cuDeviceCanAccessPeer"),
      row<get_peer_attribute>("cudaDeviceGetP2PAttribute cuDeviceGetP2PAttribute"),
  };
}

}  // namespace kerndock::cuda_api
