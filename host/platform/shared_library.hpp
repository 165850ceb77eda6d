#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "platform/diversion.hpp"
#include "platform/system.hpp"

namespace kerndock::platform {

inline constexpr std::string_view library_extension = is_windows ? ".dll" : ".so";

/// A library loaded with all its symbols resolved, and none of them made visible to others.
class SharedLibrary {
 public:
  /// Loads a library. A bare file name is searched for as the system does. A failure is a plugin
  /// error that names the cause and the remedy, but not the file.
  explicit SharedLibrary(const std::filesystem::path& file);

  /// Returns the address of a symbol, or null if the library has no such symbol.
  void* find(const char* symbol) const;

  /// Returns this library and then all that it needs, directly or not. The list is empty on
  /// Windows.
  std::vector<LoadedFile> with_dependencies() const;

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

/// The static constructors of a library, which loading it is not to run.
class PostponedConstructors {
 public:
  /// Changes the bytes of the library's file, which inspect_library() must have accepted.
  explicit PostponedConstructors(std::string& bytes);

  /// Runs them in the library that was loaded from those bytes.
  void run(const LoadedFile& library) const;

 private:
  uint64_t offset_ = 0;
  size_t count_ = 0;
};

/// The libraries that a library's file needs, and the symbols that it exports.
struct LibraryFile {
  std::vector<std::string> needed;
  /// The folders in which it looks for the needed libraries, relative to its own folder.
  std::vector<std::string> own_folders;
  std::vector<std::string> exported;
};

/// Reads a library's file without loading it. Refuses, with the cause, bytes that are not a whole
/// library for this machine, because the system's loader crashes on some of those.
LibraryFile inspect_library(std::string_view bytes);

}  // namespace kerndock::platform
