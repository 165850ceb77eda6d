#pragma once

#include <cstdint>
#include <cstring>

#define KERNEL(name, ...)                                                      \
  extern "C" __global__ void name(const uint64_t* operands, uint64_t* results, \
                                  [[maybe_unused]] uint32_t* scratch, ##__VA_ARGS__)

/// A thread's row in the tables of operands and results, for one-dimensional launches.
class Row {
 public:
  __device__ Row(const uint64_t* operands, uint64_t* results)
      : operands_(operands + index()), next_(results + index()) {}

  static __device__ uint32_t index() { return blockIdx.x * blockDim.x + threadIdx.x; }
  static __device__ uint32_t count() { return gridDim.x * blockDim.x; }

  template <class T = uint32_t>
  __device__ T get(uint32_t column) const {
    const uint64_t cell = operands_[column * count()];
    T value;
    memcpy(static_cast<void*>(&value), &cell, sizeof value);
    return value;
  }

  /// Fills the next columns of results.
  template <class... Values>
  __device__ void put(const Values&... values) {
    (put_one(values), ...);
  }

 private:
  template <class T>
  __device__ void put_one(const T& value) {
    uint64_t cell = 0;
    memcpy(&cell, static_cast<const void*>(&value), sizeof value);
    *next_ = cell;
    next_ += count();
  }

  const uint64_t* operands_;
  uint64_t* next_;
};
