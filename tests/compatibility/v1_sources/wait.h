__device__ float waited(float value) {
  for (int pass = 0; pass < WAITS; ++pass) value = sqrtf(value * value);
  return value;
}
