#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace kerndock::ptx {

/// Names the place `offset` bytes into an array of `bytes`, and says if that is outside it.
/// With an element size of 0 it counts bytes.
std::string describe_place(std::string_view name, int64_t offset, size_t bytes,
                           size_t element_size);

}  // namespace kerndock::ptx
