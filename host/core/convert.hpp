#pragma once

#include <cstddef>
#include <optional>

#include "core/dtype.hpp"

namespace kerndock {

/// Converts `count` aligned elements. A float dtype takes any real number and rounds it. An integer
/// dtype takes only whole numbers in its range, and any other value is an error. If `first_index`
/// gives the index of `from[0]`, that error names the element's index.
void convert(DType from_dtype, const void* from, DType to_dtype, void* to, size_t count,
             std::optional<size_t> first_index = std::nullopt);

}  // namespace kerndock
