#pragma once

#include <nlohmann/json.hpp>
#include <optional>

// Helpers for the files of this folder that read or write JSON. Nothing outside it includes
// this header, because nlohmann/json.hpp is slow to compile.
namespace kerndock::protocol {

using Json = nlohmann::json;

/// Dumps `json` as one line, in which bytes that are not UTF-8 become U+FFFD.
inline std::string to_line(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

template <class Value>
Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

}  // namespace kerndock::protocol
