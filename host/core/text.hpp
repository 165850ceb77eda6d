#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace kerndock {

std::string to_lower(std::string_view text);
std::vector<std::string> split(std::string_view text, char separator);
std::string join(const std::vector<std::string>& parts, std::string_view separator = ", ");

/// `text` with each run of letters, digits and _ replaced by what `replacement` gives for it.
std::string replace_words(std::string_view text,
                          const std::function<std::string(const std::string&)>& replacement);

/// "1.5 GiB"
std::string format_bytes(uint64_t bytes);

/// "1.5 KiB (1536 bytes)", "12 bytes"
std::string format_exact_bytes(uint64_t bytes);

/// "1 step", "2 steps"
std::string plural(uint64_t count, std::string_view noun);

/// `unknown key "stpes"; did you mean "steps"?`, or the known names if none is near.
std::string unknown_name(std::string_view noun, std::string_view name,
                         const std::vector<std::string>& known);

/// The `name` of each row of a table.
template <class Rows>
std::vector<std::string> names_of(const Rows& rows) {
  std::vector<std::string> names;
  names.reserve(std::size(rows));
  for (const auto& row : rows) names.emplace_back(row.name);
  return names;
}

}  // namespace kerndock
