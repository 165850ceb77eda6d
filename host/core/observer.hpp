#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

namespace kerndock {

enum class LogLevel { debug, info, warning };

/// How the engine tells its owner what is going on; it prints nothing itself.
/// Any thread may call these.
struct Observer {
  std::function<void(LogLevel, const std::string&)> log = [](auto, const auto&) {};

  /// What runs next, so that a crash or a hang can be put down to it. Called for every step.
  std::function<void(std::string_view)> activity = [](auto) {};

  /// How far the present activity, or the job, has come: from 0 to 1.
  std::function<void(double)> progress = [](double) {};

  /// A file, present or not, on which the result depends. Called before the file is read.
  std::function<void(const std::filesystem::path&)> depends_on = [](const auto&) {};
};

}  // namespace kerndock
