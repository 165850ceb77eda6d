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

/// The message says what was found, where, and what to do.
class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}
  ErrorKind kind() const { return kind_; }

 private:
  ErrorKind kind_;
};

template <class... Args>
Error input_error(fmt::format_string<Args...> format, Args&&... args) {
  return {ErrorKind::input, fmt::format(format, std::forward<Args>(args)...)};
}

template <class... Args>
Error plugin_error(fmt::format_string<Args...> format, Args&&... args) {
  return {ErrorKind::plugin, fmt::format(format, std::forward<Args>(args)...)};
}

template <class... Args>
Error device_error(fmt::format_string<Args...> format, Args&&... args) {
  return {ErrorKind::device, fmt::format(format, std::forward<Args>(args)...)};
}

/// Calls `body`, and puts "place: " before the message of any Error that it throws.
template <class Body>
decltype(auto) at(std::string_view place, Body&& body) {
  try {
    return std::forward<Body>(body)();
  } catch (const Error& error) {
    throw Error(error.kind(), std::string(place) + ": " + error.what());
  }
}

}  // namespace kerndock
