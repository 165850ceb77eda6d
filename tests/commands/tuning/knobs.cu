#include <csignal>
#include <cstdio>
#include <kerndock/plugin.hpp>

namespace {

using kerndock::Call;
using kerndock::In;
using kerndock::Out;

/// Waits by arithmetic that comes to nothing, but that the compiler cannot tell does.
__global__ void twice_kernel(const float* x, float* out, int64_t count, int64_t waits) {
  const int64_t i = blockIdx.x * int64_t{blockDim.x} + threadIdx.x;
  if (i >= count) return;
  float value = x[i];
  for (int64_t pass = 0; pass < waits; ++pass) value = sqrtf(value * value);
  out[i] = 2 * value;
}

__global__ void grid_kernel(const float* x, float* out, int64_t rows, int64_t columns) {
  const int64_t row = blockIdx.y * blockDim.y + threadIdx.y;
  const int64_t column = blockIdx.x * blockDim.x + threadIdx.x;
  if (row < rows && column < columns) out[row * columns + column] = 2 * x[row * columns + column];
}

enum Mood : uint8_t { slow, idle, crashing, throwing, hanging, faulting, trampling, quick };

void moody(Call& call, In<float> x, Out<float> out) {
  const int64_t mood = call.tunable("mood");
  if (mood == idle) return;
  if (mood == crashing) std::ignore = std::raise(SIGSEGV);
  if (mood == throwing) throw std::runtime_error("not in the mood");
  for (volatile bool hangs = mood == hanging; hangs;) continue;
  twice_kernel<<<1, 256, 0, call.stream()>>>(x.data(), mood == faulting ? nullptr : out.data(),
                                             x.size(), mood == slow ? 3000 : 0);
  if (mood == trampling) {
    twice_kernel<<<1, 256, 0, call.stream()>>>(x.data(), const_cast<float*>(x.data()), x.size(), 0);
  }
}

void geared(Call& call, In<float> x, Out<float> out) {
  twice_kernel<<<1, 256, 0, call.stream()>>>(x.data(), out.data(), x.size(), call.tunable("waits"));
}

void grid(Call& call, In<float> x, Out<float> out) {
  const auto [blocks, block] = call.launch_for_2d(x.shape(0), x.shape(1));
  grid_kernel<<<blocks, block, 0, call.stream()>>>(x.data(), out.data(), x.shape(0), x.shape(1));
}

void loud(Call& call, In<float> x, Out<float> out) {
  std::puts("loud runs");
  twice_kernel<<<1, 256, 0, call.stream()>>>(x.data(), out.data(), x.size(), 0);
}

}  // namespace

KERNDOCK_PLUGIN(knobs, "1.0.0") {
  doc("Each op doubles at most 256 numbers.");
  op("moody", moody).args("x", "out").tunable("mood", {0, 1, 2, 3, 4, 5, 6, 7});
  op("geared", geared).args("x", "out").tunable("waits", {3000, 0, 6000}, "idle passes");
  op("grid", grid).args(tensor("x").rank(2), "out");
  op("loud", loud).args("x", "out");
}
