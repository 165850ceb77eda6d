#pragma once

#include <map>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <variant>

#include "core/number.hpp"

namespace kerndock {

/// One value of a tuned parameter: a number such as a block size, or text such as a type's name.
using Choice = std::variant<Number, std::string>;

/// The value of each tuned parameter of a step, by the parameter's name.
using Config = std::map<std::string, Choice>;

std::string choice_text(const Choice& choice);
nlohmann::json choice_json(const Choice& choice);

/// Writes a configuration as "BLOCK=128, TYPE=float".
std::string describe_config(const Config& config);
/// Writes a configuration as {"BLOCK": 128, "TYPE": "float"}, which config_from() reads back.
nlohmann::json config_json(const Config& config);
Config config_from(const nlohmann::json& json);

}  // namespace kerndock
