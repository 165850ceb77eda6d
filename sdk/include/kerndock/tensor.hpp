#pragma once

#include <cuda_runtime_api.h>
#include <kerndock/plugin.h>

#include <span>
#include <stdexcept>

namespace kerndock {

using Extents = std::span<const int64_t>;

inline Extents shape_of(const kerndock_arg& arg) {
  return {arg.shape, static_cast<size_t>(arg.rank)};
}

/// A dense, row-major array: on the device in an op, on the host in its reference. It may be passed
/// to a kernel, which can use all but its shape.
template <class Element>
class Tensor {
 public:
  explicit Tensor(const kerndock_arg& arg) : data_(static_cast<Element*>(arg.data)), arg_(&arg) {
    for (const int64_t extent : shape()) size_ *= extent;
  }

  __host__ __device__ Element* data() const { return data_; }
  __host__ __device__ int64_t size() const { return size_; }
  __host__ __device__ Element& operator[](int64_t index) const { return data_[index]; }
  __host__ __device__ Element* begin() const { return data_; }
  __host__ __device__ Element* end() const { return data_ + size_; }

  int64_t rank() const { return arg_->rank; }
  Extents shape() const { return shape_of(*arg_); }
  int64_t shape(int64_t axis) const {
    if (axis < 0 || axis >= rank()) throw std::invalid_argument("a tensor has too few axes");
    return arg_->shape[axis];
  }

 private:
  Element* data_;
  int64_t size_ = 1;
  const kerndock_arg* arg_;
};

template <class T>
struct In : Tensor<const T> {
  using Tensor<const T>::Tensor;
};

/// The op writes every element, and may assume nothing about what was there.
template <class T>
struct Out : Tensor<T> {
  using Tensor<T>::Tensor;
};

template <class T>
struct InOut : Tensor<T> {
  using Tensor<T>::Tensor;
};

/// An output of which the op fills only the first rows, as a filter does.
template <class T>
class Bounded : public Tensor<T> {
 public:
  explicit Bounded(const kerndock_arg& arg) : Tensor<T>(arg), extent_(arg.extent) {}

  /// Where the op writes how many rows it filled; in the same kind of memory as data().
  __host__ __device__ int64_t* extent() const { return extent_; }

 private:
  int64_t* extent_;
};

}  // namespace kerndock
