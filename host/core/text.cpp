#include "core/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/split.hpp>
#include <locale>
#include <span>

namespace kerndock {
namespace {

constexpr size_t longest_suggested_name = 100;
constexpr size_t most_listed_names = 24;

/// Edit distance, in which swapping two neighbours counts as one edit.
size_t distance(std::string_view a, std::string_view b) {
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

const std::string* nearest(std::string_view name, const std::vector<std::string>& known) {
  if (name.size() > longest_suggested_name) return nullptr;
  const std::string* best = nullptr;
  size_t best_distance = (name.size() + 1) / 3 + 1;
  for (const std::string& candidate : known) {
    if (candidate.size() > longest_suggested_name) continue;
    const size_t edits = distance(to_lower(name), to_lower(candidate));
    if (edits < best_distance) {
      best = &candidate;
      best_distance = edits;
    }
  }
  return best;
}

}  // namespace

std::string to_lower(std::string_view text) {
  return boost::to_lower_copy(std::string(text), std::locale::classic());
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  return boost::split(parts, text, [&](char letter) { return letter == separator; });
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  return fmt::format("{}", fmt::join(parts, separator));
}

std::string replace_words(std::string_view text,
                          const std::function<std::string(const std::string&)>& replacement) {
  const auto is_wordy = [](char letter) {
    return letter == '_' || static_cast<unsigned char>(letter) >= 0x80 ||
           std::isalnum(letter, std::locale::classic());
  };
  std::string result;
  for (const auto *next = text.data(), *const last = next + text.size(); next != last;) {
    const char* start = std::find_if(next, last, is_wordy);
    result.append(next, start);
    next = std::find_if_not(start, last, is_wordy);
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
  if (const std::string* near = nearest(name, known)) {
    return fmt::format("{}; did you mean \"{}\"?", start, *near);
  }
  if (known.empty()) return start + "; there are none";
  const auto listed = std::span(known).first(std::min(known.size(), most_listed_names));
  return fmt::format("{}; choose from {}{}", start, fmt::join(listed, ", "),
                     listed.size() < known.size() ? ", ..." : "");
}

}  // namespace kerndock
