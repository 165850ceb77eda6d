// One kernel as three ops, of which emu can run only the first.
#include <kerndock/plugin.hpp>

using namespace kerndock;

namespace needs_gpu {

__global__ void double_elements(const float* x, float* out, int64_t size) {
  const int64_t index = blockIdx.x * int64_t{blockDim.x} + threadIdx.x;
  if (index < size) out[index] = 2 * x[index];
}

void twice(Call& call, In<float> x, Out<float> out) {
  if (x.size() == 0) return;
  const auto blocks = static_cast<unsigned>((x.size() + 255) / 256);
  double_elements<<<blocks, 256, 0, call.stream()>>>(x.data(), out.data(), x.size());
}

void twice_on_host(In<float> x, Out<float> out) {
  for (int64_t index = 0; index < x.size(); ++index) out[index] = 2 * x[index];
}

}  // namespace needs_gpu

KERNDOCK_PLUGIN(needs_gpu, "1.0.0") {
  using namespace needs_gpu;
  op("anywhere", twice).args("x", "out").reference(twice_on_host);
  op("twice", twice).args("x", "out").reference(twice_on_host).elementwise().gpu_only();
  op("alone", twice).args("x", "out").gpu_only();
}
