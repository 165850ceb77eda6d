#include "tuning/page/parts.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/parse_all.hpp"
#include "core/text.hpp"
#include "tuning/page/axis.hpp"

namespace kerndock::tuning {
namespace {

constexpr double largest_measure = 1e30;

bool is_emulated(const nlohmann::json& device) { return field(device, "kind") == "emu"; }

Html device_line(const nlohmann::json& device) {
  if (device.is_null()) {
    return html(
        "<p class=note><b>A replay.</b> These times come from a record; nothing was measured on "
        "this machine.</p>\n");
  }
  std::vector<std::string> facts{plain_text(field(device, "name"))};
  const std::string driver = plain_text(field(device, "driver"));
  if (!driver.empty()) facts.push_back("driver " + driver);
  if (const auto rate = measure(device, "gb_per_s"))
    facts.push_back(figure_text(*rate) + " GB/s at most");
  if (const auto rate = measure(device, "gflop_per_s")) {
    facts.push_back(figure_text(*rate) + " GFLOP/s at most");
  }
  Html line = html("<p>{}</p>\n", join(facts, " · "));
  if (is_emulated(device)) {
    line += html(
        "<p class=note><b>Emulated on the CPU.</b> These are the emulator's times. They say "
        "nothing of a GPU's speed, nor of what is fastest on one.</p>\n");
  }
  return line;
}

}  // namespace

const nlohmann::json& field(const nlohmann::json& object, std::string_view key) {
  static const nlohmann::json null;
  const auto found = object.find(key);
  return found != object.end() ? *found : null;
}

std::optional<double> measure(const nlohmann::json& object, const std::string& key) {
  const nlohmann::json& value = field(object, key);
  const double number = value.is_number() ? value.get<double>() : 0;
  if (number > 1 / largest_measure && number < largest_measure) return number;
  return std::nullopt;
}

std::string plain_text(const nlohmann::json& value) {
  if (value.is_null()) return "";
  return value.is_string() ? value.get<std::string>() : value.dump();
}

std::optional<double> numeric_value(const std::string& text) {
  double number = 0;
  if (parse_all(text, number) != std::errc{} || !std::isfinite(number)) return {};
  return number;
}

std::vector<std::string> distinct_labels(const std::vector<std::string>& labels) {
  std::vector<std::string> distinct;
  std::set<std::string_view> seen;
  for (const std::string& label : labels) {
    if (seen.insert(label).second) distinct.push_back(label);
  }
  if (std::ranges::all_of(distinct,
                          [](const auto& label) { return numeric_value(label).has_value(); })) {
    std::ranges::sort(distinct, {}, numeric_value);
  }
  return distinct;
}

std::string settings_text(const nlohmann::json& settings) {
  std::vector<std::string> parts;
  for (const auto& [name, value] : settings.items())
    parts.push_back(name + "=" + plain_text(value));
  return join(parts);
}

Html settings_chips(const nlohmann::json& settings) {
  Html chips;
  for (const auto& [name, value] : settings.items()) {
    chips += html("<span class=chip>{}={}</span> ", name, plain_text(value));
  }
  return chips;
}

Html page_header(std::string_view kind, const nlohmann::json& result) {
  return html("<header><p class=kind>Kerndock {}</p><h1>{}</h1>\n{}</header>\n", kind,
              plain_text(field(result, "job")), device_line(field(result, "device")));
}

std::string on_device(std::string_view quantity, const nlohmann::json& device) {
  return fmt::format("{}{}", quantity, is_emulated(device) ? ", emulated" : "");
}

}  // namespace kerndock::tuning
