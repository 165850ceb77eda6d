#include "row.cuh"

struct Entry {
  int8_t key;
  double weight;
  const char* name;
};

__constant__ int16_t constant_table[12] = {-7, 300, 12, -32768, 5, 77, 1000, -1, 9};
__constant__ float constant_grid[2][3] = {{0.5F, -1.25F, 3e20F}, {1e-40F, 7, -0.0F}};
__device__ Entry entries[3] = {{-3, 0.1, "alpha"}, {100, -2e100, "beta"}, {7, 4, "gamma"}};
__device__ uint64_t device_table[5] = {1, ~uint64_t{0}, 0x123456789abcdef0, 42};
__device__ const uint64_t* into_device = &device_table[2];
__device__ const int16_t* into_constant = constant_table + 3;
__device__ uint32_t counters[4] = {10, 20, 30, 40};
__device__ uint32_t zeros[64];

namespace {

__device__ __noinline__ uint32_t exchange(uint32_t* cell, uint32_t value) {
  const uint32_t old = *cell;
  *cell = value;
  return old;
}

__device__ __noinline__ uint32_t space_of(const void* address) {
  return __isGlobal(address) + 2 * __isShared(address) + 4 * __isLocal(address);
}

__device__ __noinline__ uint32_t add_to(uint32_t* cell, uint32_t value) {
  return atomicAdd(cell, value);
}

}  // namespace

KERNEL(initialised_data) {
  Row row(operands, results);
  static const uint8_t primes[] = {2, 3, 5, 7, 11, 13, 17};
  const uint32_t i = row.get(0);
  const uint32_t j = row.get(1);
  const Entry& entry = entries[j % 3];
  row.put(int32_t{constant_table[i % 12]}, constant_grid[i % 2][j % 3], entry.weight + entry.key,
          entry.name[i % 5], device_table[i % 5] + into_device[j % 2],
          int32_t{into_constant[j % 4]}, primes[i % 7] + zeros[j % 64]);
}

KERNEL(written_data) {
  Row row(operands, results);
  atomicAdd(&counters[row.get(0) % 4], row.get(1));
  zeros[threadIdx.x] = row.get(2);
  __syncthreads();
  row.put(counters[threadIdx.x % 4], zeros[63 - threadIdx.x]);
}

KERNEL(generic_addresses) {
  __shared__ uint32_t tile[96];
  Row row(operands, results);
  uint32_t own[4] = {1, 2, 3, 4};
  tile[threadIdx.x] = 5;
  uint32_t* cells[] = {&own[row.get(1) % 4], &tile[threadIdx.x], &scratch[Row::index()]};
  uint32_t* cell = cells[row.get(0) % 3];
  const uint32_t old = exchange(cell, row.get(2));
  const uint32_t before = add_to(cells[1 + row.get(3) % 2], 9);
  row.put(old, before, space_of(cell), own[0] ^ own[1] ^ own[2] ^ own[3], tile[threadIdx.x],
          scratch[Row::index()]);
}

KERNEL(local_arrays) {
  Row row(operands, results);
  uint16_t keys[24] = {};
  uint32_t state = row.get(0) + Row::index();
  const uint32_t count = 1 + row.get(1) % 24;
  for (uint32_t filled = 0; filled < count; ++filled) {
    state = state * 1664525 + 1013904223;
    uint32_t at = filled;
    for (; at > 0 && keys[at - 1] > state >> 16; --at) keys[at] = keys[at - 1];
    keys[at] = static_cast<uint16_t>(state >> 16);
  }
  uint64_t unaligned = 0;
  memcpy(&unaligned, reinterpret_cast<char*>(keys) + row.get(2) % 40, sizeof unaligned);
  row.put(keys[0], keys[count / 2], unaligned);
}

KERNEL(dynamic_shared_memory) {
  constexpr uint32_t words = 64 * 1024 / 4;
  extern __shared__ uint32_t dynamic[];
  __shared__ uint8_t fixed[131];
  Row row(operands, results);
  for (uint32_t i = threadIdx.x; i < words; i += blockDim.x) dynamic[i] = i * row.get(0);
  fixed[threadIdx.x] = row.get<uint8_t>(1);
  __syncthreads();
  row.put(dynamic[row.get(2) % words], dynamic[words - 1 - threadIdx.x],
          fixed[row.get(3) % blockDim.x]);
}

KERNEL(wide_integers) {
  Row row(operands, results);
  using Wide = unsigned __int128;
  const Wide product = Wide{row.get<uint64_t>(0)} * row.get<uint64_t>(1) + row.get<uint64_t>(2);
  const Wide quotient = product / (Wide{row.get<uint64_t>(3)} * 3 + 1);
  const Wide shifted = product >> row.get(2) % 128;
  row.put(static_cast<uint64_t>(product >> 64), static_cast<uint64_t>(quotient),
          static_cast<uint64_t>(shifted), row.get<int64_t>(0) / 1000003, row.get<int32_t>(1) % 7,
          __mul64hi(row.get<int64_t>(0), row.get<int64_t>(1)));
}

// With -G, CUDA 12 leaves instructions of sm_90 in these two intrinsics, and emu refuses those even
// though no thread reaches them. The video instructions give the same results.
#if __CUDACC_VER_MAJOR__ < 13 && defined(__CUDACC_DEBUG__)
__device__ uint32_t saturated_pair_sum(uint32_t a, uint32_t b) {
  asm("vadd2.s32.s32.s32.sat %0, %0, %1, %1;" : "+r"(a) : "r"(b));
  return a;
}

__device__ uint32_t pair_minimum(uint32_t a, uint32_t b) {
  asm("vmin2.u32.u32.u32 %0, %0, %1, %1;" : "+r"(a) : "r"(b));
  return a;
}
#else
__device__ uint32_t saturated_pair_sum(uint32_t a, uint32_t b) { return __vaddss2(a, b); }
__device__ uint32_t pair_minimum(uint32_t a, uint32_t b) { return __vminu2(a, b); }
#endif

KERNEL(integer_intrinsics) {
  Row row(operands, results);
  const uint32_t a = row.get(0);
  const uint32_t b = row.get(1);
  row.put(__ffs(a), __ffsll(row.get<int64_t>(0)), __hadd(row.get<int>(0), row.get<int>(1)),
          __urhadd(a, b), __byte_perm(a, b, row.get(2) & 0x7777), __vadd4(a, b),
          saturated_pair_sum(a, b), __vsubus4(a, b), __vabsdiffu4(a, b), __vsadu4(a, b),
          __vcmpgts2(a, b), __vmaxs4(a, b), pair_minimum(a, b), __vavgu4(a, b));
}
