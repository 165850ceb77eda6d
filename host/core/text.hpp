#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace kerndock {

/// Lowers the ASCII letters and leaves all others alone, whatever the locale is.
std::string to_lower(std::string_view text);

/// Removes the ASCII white space at both ends.
std::string_view trim_space(std::string_view text);

/// Removes the mark with which some editors begin a file of UTF-8.
std::string_view without_byte_order_mark(std::string_view text);

/// Empty parts are kept, so "a::b" has three parts and an empty text has one.
std::vector<std::string> split(std::string_view text, char separator);

/// Demangles a C++ symbol. A name that is not mangled is returned as it is.
std::string demangle(const std::string& name);

/// Returns a function's qualified name alone, such as `cub::Sort` for the mangled name of
/// `void cub::Sort<int>(int*)`.
std::string short_function_name(const std::string& mangled);
std::string join(const std::vector<std::string>& parts, std::string_view separator = ", ");

/// Replaces every occurrence of `from`, which must not be empty.
std::string replace_each(std::string_view text, std::string_view from, std::string_view to);

/// Replaces each run of letters, digits and _ with what `replacement` returns for it.
std::string replace_words(std::string_view text,
                          const std::function<std::string(const std::string&)>& replacement);

/// Writes a size as "1.5 GiB".
std::string format_bytes(uint64_t bytes);

/// Writes a size as "1.5 KiB (1536 bytes)", or as "12 bytes".
std::string format_exact_bytes(uint64_t bytes);

/// Writes a count with its noun, as "1 step" or "2 steps".
std::string plural(uint64_t count, std::string_view noun);

/// Makes a message such as `unknown key "stpes"; did you mean "steps"?`. If no known name is near,
/// the message lists the known names.
std::string unknown_name(std::string_view noun, std::string_view name,
                         const std::vector<std::string>& known);

/// Collects the `name` member of each row of a table.
template <class Rows>
std::vector<std::string> names_of(const Rows& rows) {
  std::vector<std::string> names;
  names.reserve(std::size(rows));
  for (const auto& row : rows) names.emplace_back(row.name);
  return names;
}

}  // namespace kerndock
