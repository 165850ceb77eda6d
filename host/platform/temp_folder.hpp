#pragma once

#include <filesystem>
#include <string_view>

#include "platform/handle.hpp"

namespace kerndock::platform {

/// A new, private folder, removed with all that it holds.
class TempFolder {
 public:
  /// Makes the folder within the system's folder for temporary files.
  TempFolder();
  explicit TempFolder(const std::filesystem::path& parent);
  ~TempFolder();
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }

  /// Removes every TempFolder directly within `parent`, and nothing else there. This cleans up
  /// after a process that was killed, so no living process may have one in `parent`.
  static void remove_all_in(const std::filesystem::path& parent);

 private:
  static constexpr std::string_view name_prefix = "kerndock-";

  std::filesystem::path path_;
#ifdef _WIN32
  Handle in_use_;
#endif
};

}  // namespace kerndock::platform
