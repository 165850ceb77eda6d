#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/observer.hpp"

namespace kerndock::loader {

/// A source file and every header that it may include from its own folders, under any #if.
struct Sources {
  std::map<std::filesystem::path, std::string> files;
  /// False if an #include names its file through a macro.
  bool complete = true;

  bool operator==(const Sources&) const = default;
};

/// The observer also hears of the places where a header was looked for in vain.
Sources read_sources(const std::filesystem::path& file,
                     const std::vector<std::filesystem::path>& include_dirs,
                     const Observer& observer);

}  // namespace kerndock::loader
