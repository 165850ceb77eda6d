#pragma once

#include <charconv>
#include <string_view>

namespace kerndock {

/// Works as std::from_chars does, but gives invalid_argument unless the whole text is one number.
template <class T, class... Base>
std::errc parse_all(std::string_view text, T& value, Base... base) {
  const char* first = text.data();
  const auto [stop, error] = std::from_chars(first, first + text.size(), value, base...);
  return stop == first + text.size() ? error : std::errc::invalid_argument;
}

}  // namespace kerndock
