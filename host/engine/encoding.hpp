#pragma once

#include <nlohmann/json.hpp>

#include "engine/report.hpp"
#include "loader/plugin.hpp"

// What --json prints, and the embedding library gives its caller.
namespace kerndock::engine {

using Json = nlohmann::json;
struct RunRequest;

/// One line; bytes that are not UTF-8 become U+FFFD.
std::string to_line(const Json& message);

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

Json encode(const Report& report);
/// Completes a report with what was asked for.
void add_request(Json& report, const RunRequest& request);
Json encode(const std::vector<CheckReport>& checks);
Json encode(const device::Info& device);
Json encode(const loader::Plugin& plugin);

}  // namespace kerndock::engine
