#pragma once

#include <map>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <variant>

#include "core/number.hpp"

namespace kerndock {

/// One value of something that is tuned.
using Choice = std::variant<Number, std::string>;

/// A choice for each of the things that are tuned in a step.
using Config = std::map<std::string, Choice>;

std::string choice_text(const Choice& choice);
nlohmann::json choice_json(const Choice& choice);
Choice choice_from(const nlohmann::json& json);

/// "BLOCK=128, TYPE=float"
std::string describe_config(const Config& config);
/// {"BLOCK": 128, "TYPE": "float"}
nlohmann::json config_json(const Config& config);
Config config_from(const nlohmann::json& json);

}  // namespace kerndock
