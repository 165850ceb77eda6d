// An ordinary plugin, built in two versions that differ only in their kernel's constant.

#include <kerndock/plugin.hpp>

__global__ void shift_kernel(const int32_t* x, int32_t* out, int64_t n) {
  const int64_t i = blockIdx.x * int64_t{blockDim.x} + threadIdx.x;
  if (i < n) out[i] = x[i] + AMOUNT;
}

void shift(kerndock::Call& call, kerndock::In<int32_t> x, kerndock::Out<int32_t> out) {
  const auto [grid, block] = call.launch_for(x.size());
  shift_kernel<<<grid, block, 0, call.stream()>>>(x.data(), out.data(), x.size());
}

KERNDOCK_PLUGIN(shift, "1.0.0") { op("add", shift).args("x", "out").elementwise(); }
