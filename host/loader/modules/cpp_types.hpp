#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/dtype.hpp"

// What the text of a demangled name says about a kernel.
namespace kerndock::loader {

/// A name that is not mangled comes back as it is.
std::string demangle(const std::string& name);

/// Splits at the commas that stand outside all brackets, and trims the parts.
std::vector<std::string> split_list(std::string_view list);

/// "void ns::f<float>(float*, int)" as "ns::f<float>" and its parameters' types.
struct Declaration {
  std::string name;
  std::optional<std::vector<std::string>> parameters;
};
Declaration parse_declaration(std::string_view text);

struct CppType {
  std::string text;
  bool is_pointer = false;
  bool points_to_const = false;
  /// Of the value, or of what it points to, if that is a plain number.
  std::optional<DType> scalar;
  /// Of each field of a vector type such as float3.
  std::optional<DType> field;

  /// Plain char stands for both kinds of byte.
  bool takes(DType dtype) const;
};
CppType parse_type(std::string_view text);

}  // namespace kerndock::loader
