// Ports of kernels.cu.

#define TILE 16

kernel void saxpy(global const float* x, global const float* y, global float* out, int n) {
  const int i = get_global_id(0);
  if (i < n) out[i] = 2.5f * x[i] + y[i];
}

kernel void tree_reduction(global const float* x, global const float* y, global float* out, int n) {
  local float partial[256];
  const uint thread = get_local_id(0);
  const int i = get_global_id(0);
  partial[thread] = i < n ? x[i] : 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint stride = get_local_size(0) / 2; stride > 0; stride /= 2) {
    if (thread < stride) partial[thread] += partial[thread + stride];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (thread == 0) out[get_group_id(0)] = partial[0];
}

kernel void tiled_matmul(global const float* x, global const float* y, global float* out, int n) {
  local float a[TILE][TILE];
  local float b[TILE][TILE];
  const int tx = get_local_id(0);
  const int ty = get_local_id(1);
  const int row = get_global_id(1);
  const int column = get_global_id(0);
  float sum = 0;
  for (int start = 0; start < n; start += TILE) {
    a[ty][tx] = x[row * n + start + tx];
    b[ty][tx] = y[(start + ty) * n + column];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < TILE; ++k) sum += a[ty][k] * b[k][tx];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  out[row * n + column] = sum;
}
