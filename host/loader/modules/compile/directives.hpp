#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kerndock::loader {

struct HeaderName {
  std::string name;
  bool is_quoted = false;

  auto operator<=>(const HeaderName&) const = default;
};

/// The preprocessor directives of one file that bear on which headers are read. Those under every
/// #if count, and so do lines that only look like directives, in a comment or a raw string. Each
/// text has its continued lines joined and its comments removed.
struct Directives {
  std::vector<HeaderName> includes;
  /// What follows each #include that names its file through macros.
  std::vector<std::string> computed_includes;
  /// What follows each #define.
  std::vector<std::string> definitions;
  /// What follows each #if and #elif.
  std::vector<std::string> conditions;
};

Directives read_directives(std::string_view source);

/// The run of letters, digits and underscores with which `text` starts.
std::string_view leading_name(std::string_view text);

}  // namespace kerndock::loader
