#pragma once

#include "loader/modules/module.hpp"

namespace kerndock::loader {

inline constexpr size_t max_declaration_bytes = 16384;
inline constexpr size_t max_function_parameters = 127;  // what C promises

/// What a C declaration says about a function.
struct CFunction {
  /// The name and the parameters, described as a kernel's are. Each is a pointer or a plain number.
  Kernel signature;
  /// The dtype of the result, or nullopt for void.
  std::optional<DType> result;

  const std::string& name() const { return signature.info.name; }
};

/// Reads a declaration as it stands in a header, such as
///
///     extern "C" MY_EXPORT int __stdcall scale(const float in[], float* out, size_t n = 0);
///
/// Comments, attributes, default values and unknown macros before the name are passed over.
CFunction parse_c_declaration(std::string_view text);

}  // namespace kerndock::loader
