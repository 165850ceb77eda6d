"""Prints the microseconds that each of 100,000 small RawKernel launches takes."""

import time

import cupy

SOURCE = """
extern "C" __global__ void add(float* x, float value) {
  x[blockIdx.x * 256 + threadIdx.x] += value;
}
"""

kernel = cupy.RawKernel(SOURCE, "add")
x = cupy.zeros(1024, cupy.float32)
arguments = (x, cupy.float32(1))
kernel((4,), (256,), arguments)
cupy.cuda.Device().synchronize()
start = time.perf_counter()
for _ in range(100_000):
    kernel((4,), (256,), arguments)
cupy.cuda.Device().synchronize()
seconds = time.perf_counter() - start
assert bool((x == 100_001).all())
print(10 * seconds)
