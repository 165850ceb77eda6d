#pragma once

#include <string_view>

namespace kerndock::formats {

/// Refuses bytes that are not UTF-8 text, and names the line. `text` starts on `first_line`.
void require_utf8(std::string_view text, size_t first_line = 1);

/// Returns the index of the first byte that is no part of UTF-8 text, or npos. A zero byte is none.
size_t find_not_utf8(std::string_view text);

/// Returns the start of a text, short enough to quote in a message.
std::string_view excerpt(std::string_view text);

}  // namespace kerndock::formats
