#include <amount.h>
#include <cstdint>

#include "wait.h"
#ifdef NEVER
#include "absent.h"
#endif

__global__ void shift(float* x) { x[threadIdx.x] = waited(x[threadIdx.x]) + amount + EXTRA; }
