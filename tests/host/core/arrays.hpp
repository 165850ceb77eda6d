#pragma once

#include <span>
#include <vector>

#include "core/source.hpp"

namespace kerndock::test {

/// `T` must be as wide as the dtype.
template <class T>
SourcePtr array_of(TensorType type, const std::vector<T>& elements) {
  const auto bytes = std::as_bytes(std::span(elements));
  return memory_source(std::move(type), {bytes.begin(), bytes.end()});
}

/// The bytes of some elements, as values of `T`.
template <class T>
std::vector<T> elements_of(const SourcePtr& source, size_t first, size_t count) {
  std::vector<T> elements(count * size_of(source->type().dtype) / sizeof(T));
  source->read(first, count, elements.data());
  return elements;
}

template <class T>
std::vector<T> elements_of(const SourcePtr& source) {
  return elements_of<T>(source, 0, source->type().size());
}

inline std::vector<double> doubles_of(const SourcePtr& source) {
  return elements_of<double>(recast(source, {DType::float64, source->type().shape}));
}

}  // namespace kerndock::test
