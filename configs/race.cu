// Each thread of a two-dimensional grid is meant to write its own number.

__global__ void number_racy(int* out) {
  const int column = blockIdx.x * blockDim.x + threadIdx.x;
  const int number = blockIdx.y * gridDim.x * blockDim.x + column;
  out[blockIdx.x] = number;  // every thread of a column of blocks stores here
}

__global__ void number_fixed(int* out) {
  const int column = blockIdx.x * blockDim.x + threadIdx.x;
  const int number = blockIdx.y * gridDim.x * blockDim.x + column;
  out[number] = number;
}
