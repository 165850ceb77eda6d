#include "core/dtype.hpp"

#include "core/error.hpp"
#include "core/text.hpp"

namespace kerndock {

std::optional<DType> find_dtype(std::string_view name) {
  const std::string wanted = to_lower(name);
  for (const DTypeInfo& row : dtypes) {
    if (row.name == wanted) return row.dtype;
    for (const std::string& alias : split(row.aliases, ',')) {
      if (alias == wanted) return row.dtype;
    }
  }
  return std::nullopt;
}

std::optional<DType> find_dtype(DTypeClass kind, size_t size) {
  for (const DTypeInfo& row : dtypes) {
    if (row.kind == kind && row.size == size) return row.dtype;
  }
  return std::nullopt;
}

DType parse_dtype(std::string_view name) {
  if (const auto dtype = find_dtype(name)) return *dtype;
  throw input_error("{}", unknown_name("dtype", name, names_of(dtypes)));
}

}  // namespace kerndock
