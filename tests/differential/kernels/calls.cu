#include <new>

#include "row.cuh"

namespace {

__device__ __noinline__ int64_t widen(int8_t a, uint16_t b, bool negate, double c, int64_t d) {
  const int64_t sum = a + b + static_cast<int64_t>(c) + d / 4;
  return negate ? -sum : sum;
}

__device__ __noinline__ int8_t narrow(uint32_t x) { return static_cast<int8_t>(x >> 3); }

__device__ __noinline__ void step(uint32_t& state, uint32_t* trace) {
  state = state * 5 + 1;
  if (state % 3 == 0) return;
  *trace += narrow(state);
}

__device__ __noinline__ uint32_t from_neighbour(uint32_t* tile, uint32_t value) {
  tile[threadIdx.x] = value;
  __syncthreads();
  value = tile[(threadIdx.x + 33) % blockDim.x];
  __syncthreads();
  return value + __shfl_xor_sync(~0U, value, 3);
}

using Binary = uint32_t (*)(uint32_t, uint32_t);
__device__ __noinline__ uint32_t sum(uint32_t a, uint32_t b) { return a + b; }
__device__ __noinline__ uint32_t rotate(uint32_t a, uint32_t b) { return __funnelshift_l(a, a, b); }

__device__ __noinline__ uint32_t common_divisor(uint32_t a, uint32_t b) {
  return b == 0 ? a : common_divisor(b, a % b);
}

__device__ __noinline__ uint32_t twice(Binary function, uint32_t a, uint32_t b) {
  return function(function(a, b), b);
}

struct Shape {
  __device__ virtual uint32_t area() const = 0;
  __device__ virtual uint32_t corners() const { return 4; }
};

struct Tagged {
  __device__ virtual uint32_t tag() const = 0;
};

struct Square final : Shape {
  __device__ explicit Square(uint32_t length) : side(length) {}
  __device__ uint32_t area() const override { return side * side; }
  uint32_t side;
};

struct Triangle : Tagged, Shape {
  __device__ Triangle(uint32_t b, uint32_t h) : base(b), height(h) {}
  __device__ uint32_t area() const override { return base * height / 2; }
  __device__ uint32_t corners() const override { return 3; }
  __device__ uint32_t tag() const override { return base ^ height; }
  uint32_t base;
  uint32_t height;
};

__device__ __noinline__ uint32_t measure(const Shape& shape) {
  return shape.area() * shape.corners();
}
__device__ __noinline__ uint32_t tag_of(const Tagged& tagged) { return tagged.tag(); }

__device__ __noinline__ uint32_t fibonacci(uint32_t n) {
  return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

__device__ __noinline__ uint32_t descend_odd(uint32_t n, uint32_t* above);

/// Each level writes into the frame of the level above.
__device__ __noinline__ uint32_t descend_even(uint32_t n, uint32_t* above) {
  uint32_t frame[3] = {n, n * 7, *above};
  if (n != 0) *above += descend_odd(n - 1, &frame[n % 3]);
  return frame[0] + 3 * frame[1] + 5 * frame[2];
}

__device__ __noinline__ uint32_t descend_odd(uint32_t n, uint32_t* above) {
  *above ^= n << 4;
  return n == 0 ? 1 : descend_even(n - 1, above) * 3;
}

struct Mixed {
  int8_t small;
  double wide;
  uint16_t few[3];
  float4 vector;
};

__device__ __noinline__ Mixed change(Mixed value, uint32_t by) {
  value.small = static_cast<int8_t>(value.small + 1);
  value.few[by % 3] += by;
  value.wide += value.vector.y;
  value.vector.w = value.vector.x * 2;
  return value;
}

}  // namespace

struct Settings {
  uint8_t flag;
  int16_t offset;
  uint32_t table[5];
  uint64_t seed;
  uchar4 bytes[8];
};
static_assert(sizeof(Settings) == 64);

__device__ Binary binaries[] = {sum, rotate, common_divisor};

KERNEL(calls) {
  __shared__ uint32_t tile[96];
  Row row(operands, results);
  uint32_t state = row.get(0);
  uint32_t trace = 0;
  for (uint32_t n = row.get(1) % 6; n > 0; --n) step(state, &trace);
  row.put(widen(row.get<int8_t>(0), row.get<uint16_t>(1), state % 2 == 0, row.get(2) * 0.25,
                row.get<int64_t>(3)),
          int32_t{narrow(state)}, trace, from_neighbour(tile, state));
}

KERNEL(function_pointers) {
  Row row(operands, results);
  const uint32_t a = row.get(0) % 20;
  const uint32_t b = row.get(1) % 13;
  const Binary chosen = row.get(2) % 2 == 0 ? sum : rotate;
  row.put(binaries[row.get(2) % 3](a, b), binaries[blockIdx.x % 3](a, b),
          twice(chosen, row.get(0), b), chosen == binaries[0]);
}

KERNEL(virtual_calls) {
  Row row(operands, results);
  const Square square(row.get(0));
  const Triangle triangle(row.get(1), row.get(2));
  const Shape* shapes[] = {&square, &triangle};
  Square* others = reinterpret_cast<Square*>(scratch) + blockIdx.x * blockDim.x;
  new (others + threadIdx.x) Square(row.get(3));
  __syncthreads();
  row.put(measure(*shapes[row.get(3) % 2]), tag_of(triangle), measure(others[threadIdx.x ^ 5]));
}

// A thread's stack on a GPU is 1 KiB unless the host asks for more.
KERNEL(recursion) {
  Row row(operands, results);
  uint32_t top = row.get(1);
  const uint32_t depth = descend_even(row.get(2) % 6, &top);
  row.put(fibonacci(row.get(0) % 8), depth, top);
}

KERNEL(structs_by_value) {
  Row row(operands, results);
  const float x = static_cast<float>(row.get(0) % 1000);
  const Mixed before{row.get<int8_t>(1), x / 8, {row.get<uint16_t>(2), 2, 3}, {x, -x, 1, 0}};
  const Mixed after = change(change(before, row.get(3)), row.get(1));
  row.put(int32_t{after.small}, after.wide, after.few[0] + 3 * after.few[1] + 5 * after.few[2],
          after.vector.w, before.few[row.get(3) % 3]);
}

KERNEL(struct_argument, Settings settings) {
  Row row(operands, results);
  const uchar4 bytes = settings.bytes[row.get(1) % 8];
  settings.table[row.get(2) % 5] += settings.flag;
  row.put(settings.table[row.get(0) % 5], settings.seed + settings.offset, bytes.y + 256 * bytes.w);
}

KERNEL(grid_constant_argument, const __grid_constant__ Settings settings) {
  Row row(operands, results);
  const uint32_t* volatile entry = &settings.table[row.get(0) % 5];
  row.put(*entry);
}

KERNEL(switch_tables) {
  Row row(operands, results);
  uint32_t x = row.get(0);
  uint32_t program = row.get(1) * 0x9e3779b1 + Row::index();
  for (int left = 8; left > 0; --left, program >>= 4) {
    switch (program % 16) {
      case 0:
        x += 17;
        break;
      case 1:
        x = __brev(x);
        break;
      case 2:
        x *= 3;
        [[fallthrough]];
      case 3:
        x ^= x >> 7;
        break;
      case 4:
        x = sum(x, program);
        break;
      case 5:
        continue;
      case 6:
        x = ~x;
        break;
      case 7:
        x /= 5;
        break;
      case 8:
        x -= left;
        break;
      case 9:
        x = rotate(x, left);
        break;
      case 10:
        x += __popc(x);
        break;
      case 11:
        x |= 0x100;
        break;
      case 13:
        row.put(x, left);
        return;
      default:
        x <<= 1;
    }
    ++x;
  }
  row.put(x, 0);
}
