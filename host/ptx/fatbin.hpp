#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace kerndock::ptx {

/// The PTX in `image`, one text for each translation unit; the views point into `image`.
/// An image is PTX text, a cubin, or fatbins one after another, each aligned to 8 bytes.
/// Of several targets it takes the highest up to sm_80, or else the lowest.
std::vector<std::string_view> find_ptx(std::span<const std::byte> image);

/// What an image has code for, as nvcc names it: "sm_75" for machine code, "compute_90" for PTX.
std::vector<std::string> targets_of(std::span<const std::byte> image);

/// The length of a fatbin, a cubin or a null-terminated PTX text that came without one.
size_t fatbin_size(const void* header);

}  // namespace kerndock::ptx
