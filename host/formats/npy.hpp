#pragma once

#include "formats/dense.hpp"

// The parts of the .npy format that .npz archives use too.
namespace kerndock::formats {

inline constexpr size_t max_npy_header_bytes = size_t{1} << 20;

/// Reads the header. `file` holds the bytes of a .npy file, at least up to its first element.
Layout read_npy_layout(const Source& file, const ReadOptions& options);

/// Returns the type in which an array is stored. NumPy has no bfloat16 and no 8-bit floats, so
/// those become float32, which holds their values exactly.
TensorType npy_type(const TensorType& type);

/// Returns all the bytes that precede the elements.
std::string npy_start(const TensorType& type);

}  // namespace kerndock::formats
