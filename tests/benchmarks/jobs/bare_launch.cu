// The least that any program does to run a kernel: start the driver, launch once, wait.

__global__ void nothing() {}

int main() {
  nothing<<<1, 1>>>();
  return cudaGetLastError() == cudaSuccess && cudaDeviceSynchronize() == cudaSuccess ? 0 : 1;
}
