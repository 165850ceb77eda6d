#pragma once

#include "ptx/decode/decoder.hpp"

namespace kerndock::ptx {

/// A function that the driver gives to kernels. Its handler has the arguments as inputs, and one
/// output.
struct Builtin {
  std::string_view name;
  size_t arity;
  Handler handler;
};

/// Refuses a name that is none.
const Builtin& find_builtin(Decoder& d, std::string_view name);

}  // namespace kerndock::ptx
