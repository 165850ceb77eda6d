#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

namespace kerndock {

enum class LogLevel { debug, info, warning };

/// The callbacks through which the engine tells its owner what is going on, since it prints nothing
/// itself. Any thread may call them.
struct Observer {
  std::function<void(LogLevel, const std::string&)> log = [](auto, const auto&) {};

  /// Names what runs next, so that a crash or a hang can be blamed on it. Every step calls this.
  std::function<void(std::string_view)> activity = [](auto) {};

  /// Reports how far the present activity, or the job, has come, from 0 to 1.
  std::function<void(double)> progress = [](double) {};

  /// Names a file on which the result depends, whether it exists or not, before the file is read.
  std::function<void(const std::filesystem::path&)> depends_on = [](const auto&) {};
};

}  // namespace kerndock
