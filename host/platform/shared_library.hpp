#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "platform/system.hpp"

namespace kerndock::platform {

inline constexpr std::string_view library_extension = is_windows ? ".dll" : ".so";

/// A library loaded with all its symbols resolved, and none of them made visible to others.
class SharedLibrary {
 public:
  /// A bare file name is searched for as the system does. A failure is a plugin error that names
  /// the cause and the remedy, but not the file.
  explicit SharedLibrary(const std::filesystem::path& file);

  /// Returns null if there is no such symbol.
  void* find(const char* symbol) const;

  /// Leaves the library loaded for the life of the process.
  void keep_forever();

  /// Tells whether a library is in this process, since closing a library does not always unload it.
  static bool is_loaded(const std::filesystem::path& file);

 private:
  struct Close {
    void operator()(void* handle) const;
  };
  std::unique_ptr<void, Close> handle_;
};

/// What a library's file says about it.
struct LibraryFile {
  std::vector<std::string> needed;
  std::vector<std::string> own_folders;  // where it looks for those, relative to its own folder
  std::vector<std::string> exported;
};

/// Refuses, with the cause, bytes that are not a whole library for this machine. The system's
/// loader crashes on some of those.
LibraryFile inspect_library(std::string_view bytes);

}  // namespace kerndock::platform
