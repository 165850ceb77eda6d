#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string_view>

namespace kerndock::job {

inline constexpr size_t max_json_depth = 64;

/// JSON with comments. A repeated key is an error, and a syntax error gives its line and cause.
nlohmann::json parse_json(std::string_view text);

}  // namespace kerndock::job
