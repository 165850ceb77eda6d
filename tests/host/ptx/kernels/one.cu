extern "C" __global__ void one(int* out) { *out = 1; }
