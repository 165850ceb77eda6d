#include "core/config.hpp"

#include <nlohmann/json.hpp>

#include "core/text.hpp"

namespace kerndock {
namespace {

Choice choice_from(const nlohmann::json& json) {
  if (json.is_string()) return json.get<std::string>();
  if (json.is_number_unsigned()) return unsigned_number(json);
  return json.is_number_integer() ? Number(json.get<int64_t>()) : json.get<double>();
}

}  // namespace

std::string choice_text(const Choice& choice) {
  const auto* text = std::get_if<std::string>(&choice);
  return text != nullptr ? *text : to_string(std::get<Number>(choice));
}

nlohmann::json choice_json(const Choice& choice) {
  if (const auto* text = std::get_if<std::string>(&choice)) return *text;
  return std::visit([](auto number) { return nlohmann::json(number); }, std::get<Number>(choice));
}

std::string describe_config(const Config& config) {
  std::vector<std::string> parts;
  parts.reserve(config.size());
  for (const auto& [name, value] : config) parts.push_back(name + "=" + choice_text(value));
  return join(parts);
}

nlohmann::json config_json(const Config& config) {
  auto json = nlohmann::json::object();
  for (const auto& [name, value] : config) json[name] = choice_json(value);
  return json;
}

Config config_from(const nlohmann::json& json) {
  Config config;
  for (const auto& [name, value] : json.get_ref<const nlohmann::json::object_t&>())
    config[name] = choice_from(value);
  return config;
}

}  // namespace kerndock
