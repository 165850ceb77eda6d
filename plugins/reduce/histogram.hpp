#pragma once

#include <cstdint>
#include <kerndock/call.hpp>
#include <kerndock/tensor.hpp>
#include <type_traits>

namespace reduce {

/// The edges of equal bins, rounded as numpy.histogram rounds them for samples of type `T`.
template <class T>
struct Edges {
  using Edge = std::conditional_t<std::is_same_v<T, float>, float, double>;

  int32_t bins;
  double low;
  double high;
  double step = (high - low) / bins;

  __host__ __device__ Edge operator[](int32_t index) const {
    if (index == bins) return static_cast<Edge>(high);
#ifdef __CUDA_ARCH__
    const double offset = __dmul_rn(index, step);  // a fused product would move the edge
#else
    const volatile double offset = index * step;
#endif
    return static_cast<Edge>(offset + low);
  }
};

template <class T>
void histogram(kerndock::Call& call, kerndock::In<T> x, int32_t bins, double low, double high,
               kerndock::Out<int64_t> out);

}  // namespace reduce
