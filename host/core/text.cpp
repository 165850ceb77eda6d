#include "core/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <boost/core/demangle.hpp>

namespace kerndock {
namespace {

constexpr size_t longest_suggested_name = 100;
constexpr size_t most_listed_names = 24;

/// Counts the edits that turn `a` into `b`. Swapping two neighbouring letters is one edit.
size_t edit_distance(std::string_view a, std::string_view b) {
  // cost[i][j] is the distance between the first i letters of `a` and the first j of `b`.
  std::vector cost(a.size() + 1, std::vector<size_t>(b.size() + 1));
  for (size_t i = 0; i <= a.size(); ++i) {
    for (size_t j = 0; j <= b.size(); ++j) {
      if (i == 0 || j == 0) {
        cost[i][j] = i + j;
        continue;
      }
      const size_t replace = cost[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1);
      cost[i][j] = std::min({cost[i - 1][j] + 1, cost[i][j - 1] + 1, replace});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
      }
    }
  }
  return cost[a.size()][b.size()];
}

/// Returns the known name that `name` is most likely a misspelling of, or null if none is near.
const std::string* nearest_name(std::string_view name, const std::vector<std::string>& known) {
  if (name.size() > longest_suggested_name) return nullptr;
  const std::string* best = nullptr;
  size_t best_distance = (name.size() + 1) / 3 + 1;
  for (const std::string& candidate : known) {
    if (candidate.size() > longest_suggested_name) continue;
    const size_t edits = edit_distance(to_lower(name), to_lower(candidate));
    if (edits < best_distance) {
      best = &candidate;
      best_distance = edits;
    }
  }
  return best;
}

bool is_part_of_word(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
         (letter >= '0' && letter <= '9') || letter == '_' ||
         static_cast<unsigned char>(letter) >= 0x80;
}

}  // namespace

std::string to_lower(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lower;
}

std::string_view trim_space(std::string_view text) {
  constexpr std::string_view space = " \t\n\v\f\r";
  text.remove_prefix(std::min(text.find_first_not_of(space), text.size()));
  return text.substr(0, text.find_last_not_of(space) + 1);
}

std::string_view without_byte_order_mark(std::string_view text) {
  constexpr std::string_view mark = "\xef\xbb\xbf";
  return text.starts_with(mark) ? text.substr(mark.size()) : text;
}

std::string demangle(const std::string& name) {
  // The demangler would read a kernel named "f" as the type float.
  return name.starts_with("_Z") ? boost::core::demangle(name.c_str()) : name;
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (size_t end = text.find(separator); end != text.npos; end = text.find(separator)) {
    parts.emplace_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  parts.emplace_back(text);
  return parts;
}

std::string short_function_name(const std::string& mangled) {
  std::string name;
  int depth = 0;
  for (const char letter : replace_each(demangle(mangled), "(anonymous namespace)::", "")) {
    if (depth == 0 && letter == '(') break;
    if (letter == '<') ++depth;
    if (depth == 0) name += letter;
    if (letter == '>' && depth > 0) --depth;
  }
  return name.substr(name.rfind(' ') + 1);
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  std::string text;
  for (size_t index = 0; index < parts.size(); ++index) {
    if (index > 0) text += separator;
    text += parts[index];
  }
  return text;
}

std::string replace_each(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (size_t found = text.find(from); found != text.npos; found = text.find(from)) {
    result.append(text.substr(0, found)).append(to);
    text.remove_prefix(found + from.size());
  }
  result += text;
  return result;
}

std::string replace_words(std::string_view text,
                          const std::function<std::string(const std::string&)>& replacement) {
  std::string result;
  for (const auto *next = text.data(), *const last = next + text.size(); next != last;) {
    const char* start = std::find_if(next, last, is_part_of_word);
    result.append(next, start);
    next = std::find_if_not(start, last, is_part_of_word);
    if (start != next) result += replacement(std::string(start, next));
  }
  return result;
}

std::string format_bytes(uint64_t bytes) {
  if (bytes < 1024) return plural(bytes, "byte");
  constexpr std::array units{"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  double amount = static_cast<double>(bytes) / 1024;
  size_t unit = 0;
  for (; amount >= 1024; ++unit) amount /= 1024;
  return fmt::format("{:.1f} {}", amount, units[unit]);
}

std::string format_exact_bytes(uint64_t bytes) {
  return format_bytes(bytes) + (bytes < 1024 ? "" : fmt::format(" ({} bytes)", bytes));
}

std::string plural(uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string unknown_name(std::string_view noun, std::string_view name,
                         const std::vector<std::string>& known) {
  const std::string start = fmt::format("unknown {} \"{}\"", noun, name);
  if (const std::string* near = nearest_name(name, known)) {
    return fmt::format("{}; did you mean \"{}\"?", start, *near);
  }
  if (known.empty()) return start + "; there are none";
  std::vector<std::string> listed = known;
  listed.resize(std::min(known.size(), most_listed_names));
  return fmt::format("{}; choose from {}{}", start, join(listed),
                     listed.size() < known.size() ? ", ..." : "");
}

}  // namespace kerndock
