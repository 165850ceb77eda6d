#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

namespace kerndock {

/// What an error is about. The values are the command's exit statuses.
enum class ErrorKind {
  input = 2,   // the usage, the job, an input file or an output file
  plugin = 3,  // a plugin or module cannot be found, loaded or compiled
  device = 4,  // the device is missing or full, or code on it faulted
};

/// A failure that is shown to the user. Its message says what was found, where, and what to do.
class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}
  ErrorKind kind() const { return kind_; }

 private:
  ErrorKind kind_;
};

// These two do the work of the templates below, so that it is not compiled again at every call.
Error formatted_error(ErrorKind kind, fmt::string_view format, fmt::format_args args);
Error error_at(std::string_view place, const Error& error);

template <class... Args>
Error input_error(fmt::format_string<Args...> format, Args&&... args) {
  return formatted_error(ErrorKind::input, format, fmt::make_format_args(args...));
}

template <class... Args>
Error plugin_error(fmt::format_string<Args...> format, Args&&... args) {
  return formatted_error(ErrorKind::plugin, format, fmt::make_format_args(args...));
}

template <class... Args>
Error device_error(fmt::format_string<Args...> format, Args&&... args) {
  return formatted_error(ErrorKind::device, format, fmt::make_format_args(args...));
}

/// Calls `body`, and puts "place: " before the message of any Error that it throws. Nested calls
/// build up a message such as "job.json: steps[0]: the key "op" is missing".
template <class Body>
decltype(auto) at(std::string_view place, Body&& body) {
  try {
    return std::forward<Body>(body)();
  } catch (const Error& error) {
    throw error_at(place, error);
  }
}

}  // namespace kerndock
