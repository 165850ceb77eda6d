#include <cstdint>

// A Julia set: fine detail, for a blur to soften and Sobel to outline.
__global__ void julia(uchar3* picture, int height, int width, float2 c) {
  const int column = blockIdx.x * blockDim.x + threadIdx.x;
  const int row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row >= height || column >= width) return;

  constexpr int most_steps = 200;
  float x = 3.2F * (column - 0.5F * width) / width;
  float y = 3.2F * (row - 0.5F * height) / width;
  int steps = 0;
  for (; steps < most_steps && x * x + y * y < 4; ++steps) {
    const float next_x = x * x - y * y + c.x;
    y = 2 * x * y + c.y;
    x = next_x;
  }
  const auto shade = [&](int speed) { return static_cast<uint8_t>(min(16 + speed * steps, 255)); };
  picture[row * width + column] = make_uchar3(shade(2), shade(3), shade(7));
}
