#include "cli/quantity.hpp"

#include <boost/algorithm/string/trim.hpp>
#include <charconv>
#include <cmath>
#include <map>

#include "core/error.hpp"
#include "core/text.hpp"

namespace kerndock::cli {
namespace {

/// What each unit is worth, by its name in lower case.
using Units = std::map<std::string, double>;

/// NaN, which is in no range, unless the text is a number and one of the units.
double quantity(const std::string& text, const Units& units) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  const auto unit = units.find(boost::trim_copy(to_lower(end)));
  return error == std::errc{} && unit != units.end() ? number * unit->second : std::nan("");
}

}  // namespace

double read_seconds(const std::string& text) {
  const double seconds = quantity(text, {{"", 1}, {"s", 1}});
  if (seconds > 0) return seconds;
  throw input_error("give more than 0 seconds, such as 2.5");
}

double read_percent(const std::string& text) {
  const double percent = quantity(text, {{"", 1}, {"%", 1}});
  if (percent >= 0 && percent <= 1000) return percent;
  throw input_error("give a percentage from 0 to 1000, such as 2.5");
}

uint64_t read_count(const std::string& text) {
  const double count = quantity(text, {{"", 1}});
  if (count >= 1 && count <= 1e9 && count == std::floor(count)) return static_cast<uint64_t>(count);
  throw input_error("give a whole number from 1 to 1e9");
}

uint64_t read_bytes(const std::string& text) {
  Units units{{"", 1}, {"b", 1}};
  int power = 0;
  for (const std::string prefix : {"k", "m", "g", "t"}) {
    units[prefix] = units[prefix + "b"] = std::pow(1000, ++power);
    units[prefix + "i"] = units[prefix + "ib"] = std::pow(1024, power);
  }
  const double bytes = std::round(quantity(text, units));
  if (bytes >= 1 && bytes < 0x1p63) return static_cast<uint64_t>(bytes);
  throw input_error("give a size of at least one byte, such as 1000000, 800MB or 1.5GiB");
}

}  // namespace kerndock::cli
