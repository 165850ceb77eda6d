#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

#include "tuning/page/html.hpp"

// What the two pages share. In a result, a key that is missing counts as null.
namespace kerndock::tuning {

const nlohmann::json& field(const nlohmann::json& object, std::string_view key);

/// Nothing for null, and for a number that no chart could place, such as zero.
std::optional<double> measure(const nlohmann::json& object, const std::string& key);

/// Text without its quotes, or a number.
std::string plain_text(const nlohmann::json& value);

/// The number that a value is, or that its text spells.
std::optional<double> numeric_value(const std::string& text);

/// Once each: in rising order if all are numbers, and else as they first came.
std::vector<std::string> distinct_labels(const std::vector<std::string>& labels);

/// "BLOCK=128, TILE=4", and the same as markup.
std::string settings_text(const nlohmann::json& settings);
Html settings_chips(const nlohmann::json& settings);

/// Names the job and the device, and warns of times that are not this machine's GPU's.
Html page_header(std::string_view kind, const nlohmann::json& result);

/// `quantity` as the title of an axis or a column: on emu, it says so.
std::string on_device(std::string_view quantity, const nlohmann::json& device);

}  // namespace kerndock::tuning
