#pragma once

#include <string>
#include <string_view>

#include "core/tensor.hpp"

namespace kerndock::formats {

/// The Python dict that describes the array in a .npy file.
struct NpyHeader {
  std::string descr;  // NumPy's code for the dtype, such as "<f4"
  bool fortran_order = false;
  Shape shape;
};

NpyHeader parse_npy_header(std::string_view text);
std::string to_string(const NpyHeader& header);

}  // namespace kerndock::formats
