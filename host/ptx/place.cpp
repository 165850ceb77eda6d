#include "ptx/place.hpp"

#include <fmt/core.h>

#include "core/text.hpp"

namespace kerndock::ptx {

std::string describe_place(std::string_view name, int64_t offset, size_t bytes,
                           size_t element_size) {
  std::string text = fmt::format("byte {} of \"{}\"", offset, name);
  std::string extent = plural(bytes, "byte");
  if (element_size != 0) {
    const auto size = static_cast<int64_t>(element_size);
    const int64_t index = offset / size - (offset % size < 0 ? 1 : 0);
    text = fmt::format("\"{}\"[{}]", name, index);
    if (offset != index * size) text += " + " + plural(offset - index * size, "byte");
    extent = plural(bytes / element_size, "element");
  }
  if (offset < 0) return text + ", before its start";
  return static_cast<size_t>(offset) < bytes ? text : text + ", past its " + extent;
}

}  // namespace kerndock::ptx
