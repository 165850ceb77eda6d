#pragma once

#include <filesystem>
#include <mutex>
#include <optional>
#include <set>
#include <string_view>

#include "platform/shared_library.hpp"
#include "platform/temp_folder.hpp"

namespace kerndock::loader {

/// A library loaded from a copy under a fresh name. Writing over a loaded file crashes the process,
/// and loading a name again returns the old code whenever the old library would not unload.
///
/// Only the copy itself is ever unloaded. The libraries that it needs stay for the life of the
/// process, because they may have threads that nothing stops, as OpenMP's runtime has.
class PrivateCopy {
 public:
  /// `bytes` are those of `original`, whose neighbours the copy still finds.
  PrivateCopy(const std::filesystem::path& original, std::string_view bytes,
              const std::filesystem::path& scratch);

  const std::filesystem::path& path() const { return path_; }
  const platform::LibraryFile& file() const { return file_; }
  /// Names this build of the library. It reads the whole file, but only the first time.
  const std::string& digest() const;
  void* find(const char* symbol) const { return library_->find(symbol); }

 private:
  void load_neighbours(const platform::LibraryFile& file, const std::filesystem::path& folder);
  std::filesystem::path mirrored(const std::filesystem::path& original) const;

  platform::LibraryFile file_;
  platform::TempFolder folder_;
  std::filesystem::path path_;
  std::set<std::filesystem::path> seen_;
  std::optional<platform::SharedLibrary> library_;
  mutable std::once_flag digested_;
  mutable std::string digest_;
};

}  // namespace kerndock::loader
