#include <kerndock/plugin.hpp>

using kerndock::In;
using kerndock::Out;

__global__ void scale_kernel(const float* x, float* out, float factor, int64_t n) {
  const int64_t i = blockIdx.x * int64_t{blockDim.x} + threadIdx.x;
  if (i < n) out[i] = factor * x[i];
}

void scale(kerndock::Call& call, In<float> x, Out<float> out, float factor) {
  const auto [grid, block] = call.launch_for(x.size());  // a job may choose the block
  scale_kernel<<<grid, block, 0, call.stream()>>>(x.data(), out.data(), factor, x.size());
}

// Optional: the same in plain C++, for checks to compare with.
void scale_reference(In<float> x, Out<float> out, float factor) {
  for (int64_t i = 0; i < x.size(); ++i) out[i] = factor * x[i];
}

KERNDOCK_PLUGIN(example, "1.0.0") {
  op("scale", scale)
      .args("x", "out", param("factor", 2.0F))
      .elementwise()
      .reference(scale_reference);
}
