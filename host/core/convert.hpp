#pragma once

#include <cstddef>
#include <optional>

#include "core/dtype.hpp"

namespace kerndock {

/// Converts `count` aligned elements. A number rounds to a float dtype; an integer dtype takes an
/// integral value in its range, and any other is an error. That error names the element's index
/// if `first_index`, the index of `from[0]`, is given.
void convert(DType from_dtype, const void* from, DType to_dtype, void* to, size_t count,
             std::optional<size_t> first_index = std::nullopt);

}  // namespace kerndock
