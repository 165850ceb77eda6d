#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string_view>

namespace kerndock::job {

inline constexpr size_t max_json_depth = 64;

/// Parses JSON that may have comments. A repeated key is an error, and a syntax error gives its
/// line and its cause.
nlohmann::json parse_json(std::string_view text);

}  // namespace kerndock::job
