#include "pages/common.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/parse_all.hpp"
#include "core/text.hpp"
#include "pages/axis.hpp"
#include "protocol/json_output.hpp"

namespace kerndock::pages {
namespace {

constexpr double largest_plottable = 1e30;

Html device_line(const PageDevice& device) {
  if (!device) {
    return html(
        "<p class=note><b>A replay.</b> These times come from a record; nothing was measured on "
        "this machine.</p>\n");
  }
  std::vector<std::string> facts{device->name};
  if (!device->driver.empty()) facts.push_back("driver " + device->driver);
  if (const auto rate = plottable(device->gb_per_s))
    facts.push_back(figure_text(*rate) + " GB/s at most");
  if (const auto rate = plottable(device->gflop_per_s)) {
    facts.push_back(figure_text(*rate) + " GFLOP/s at most");
  }
  Html line = html("<p>{}</p>\n", join(facts, " · "));
  if (device->is_emulated) {
    line += html(
        "<p class=note><b>Emulated on the CPU.</b> These are the emulator's times. They say "
        "nothing of a GPU's speed, nor of what is fastest on one.</p>\n");
  }
  return line;
}

}  // namespace

std::optional<double> plottable(std::optional<double> number) {
  if (number && *number > 1 / largest_plottable && *number < largest_plottable) return number;
  return std::nullopt;
}

protocol::Vars labels_of(const Config& config) {
  protocol::Vars labels;
  for (const auto& [name, choice] : config) {
    const auto* number = std::get_if<Number>(&choice);
    labels[name] = number != nullptr ? protocol::number_json(*number) : choice_text(choice);
  }
  return labels;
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

std::string settings_text(const protocol::Vars& settings) {
  std::vector<std::string> parts;
  parts.reserve(settings.size());
  for (const auto& [name, value] : settings) parts.push_back(name + "=" + value);
  return join(parts);
}

Html settings_chips(const protocol::Vars& settings) {
  Html chips;
  for (const auto& [name, value] : settings) {
    chips += html("<span class=chip>{}={}</span> ", name, value);
  }
  return chips;
}

Html page_header(std::string_view kind, const std::string& job, const PageDevice& device) {
  return html("<header><p class=kind>Kerndock {}</p><h1>{}</h1>\n{}</header>\n", kind, job,
              device_line(device));
}

std::string on_device(std::string_view quantity, const PageDevice& device) {
  return fmt::format("{}{}", quantity, device && device->is_emulated ? ", emulated" : "");
}

}  // namespace kerndock::pages
