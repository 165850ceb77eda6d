#include <cuda_fp16.h>

#include <cstdint>

extern "C" {

__global__ void saxpy(float alpha, const float* x, const float* y, float* out, int64_t n) {
  const int64_t i = blockIdx.x * int64_t{blockDim.x} + threadIdx.x;
  if (i < n) out[i] = alpha * x[i] + y[i];
}

__global__ void add_quads(const float4* a, float4* out, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
    const float4 value = a[i];
    out[i] = {value.x + 1, value.y + 2, value.z + 3, value.w + 4};
  }
}

__global__ void square_halves(const float* x, float* out) {
  const __half2 pair = __floats2half2_rn(x[2 * threadIdx.x], x[2 * threadIdx.x + 1]);
  const __half2 result = __hfma2(pair, pair, pair);
  out[2 * threadIdx.x] = __low2float(result);
  out[2 * threadIdx.x + 1] = __high2float(result);
}

__global__ void number_threads(unsigned* out) {
  const unsigned block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  const unsigned thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  const unsigned index = block * blockDim.x * blockDim.y * blockDim.z + thread;
  out[index] += index;
}

__global__ void sum_blocks(const int* x, int* out, int n) {
  extern __shared__ int partial[];
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  partial[threadIdx.x] = i < n ? x[i] : 0;
  __syncthreads();
  for (unsigned stride = blockDim.x / 2; stride > 0; stride /= 2) {
    if (threadIdx.x < stride) partial[threadIdx.x] += partial[threadIdx.x + stride];
    __syncthreads();
  }
  if (threadIdx.x == 0) out[blockIdx.x] = partial[0];
}

__global__ void sum_by_shuffles(const int* x, int* total) {
  int value = x[blockIdx.x * blockDim.x + threadIdx.x];
  for (int distance = 16; distance > 0; distance /= 2)
    value += __shfl_down_sync(~0U, value, distance);
  if (threadIdx.x % 32 == 0) atomicAdd(total, value);
}

__constant__ int taps[3] = {1, 2, 1};

__global__ void smooth_rows(const uint8_t* x, uint8_t* out, int width) {
  __shared__ uint8_t tile[4][18];
  const int column = blockIdx.x * 16 + threadIdx.x;
  const int row = blockIdx.y * 4 + threadIdx.y;
  for (int i = threadIdx.x; i < 18; i += 16) {
    tile[threadIdx.y][i] = x[row * width + min(max(int(blockIdx.x) * 16 + i - 1, 0), width - 1)];
  }
  __syncthreads();
  if (column >= width) return;
  int sum = 0;
  for (int k = 0; k < 3; ++k) sum += taps[k] * tile[threadIdx.y][threadIdx.x + k];
  out[row * width + column] = static_cast<uint8_t>(rintf(sum / 4.0F));
}

__global__ void sort_locally(const int* x, int* out) {
  int values[9];
  for (int i = 0; i < 9; ++i) {
    const int value = x[threadIdx.x * 9 + i];
    int place = i;
    for (; place > 0 && values[place - 1] > value; --place) values[place] = values[place - 1];
    values[place] = value;
  }
  for (int i = 0; i < 9; ++i) out[threadIdx.x * 9 + i] = values[i];
}

__global__ void store_at(int* out, int64_t index) { out[index + threadIdx.x] = 7; }

__global__ void read_unaligned(const char* bytes, int* out) {
  *out = *reinterpret_cast<const int*>(bytes + 2);
}

__global__ void overrun_shared(int* out, int index) {
  __shared__ int first[32];
  __shared__ int second[32];
  second[threadIdx.x] = 1;
  first[threadIdx.x + index] = 2;
  __syncthreads();
  out[threadIdx.x] = first[31 - threadIdx.x] + second[31 - threadIdx.x];
}
}
