extern "C" __global__ void scale_kernel(const float* x, float* out, float factor, long long n) {
  const long long stride = gridDim.x * static_cast<long long>(blockDim.x);
  for (long long i = blockIdx.x * static_cast<long long>(blockDim.x) + threadIdx.x; i < n;
       i += stride) {
    out[i] = factor * x[i];
  }
}
