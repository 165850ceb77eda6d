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
  /// Copies `bytes`, the contents of `original`, into `scratch` and loads them. The copy still
  /// finds the libraries that lie beside the original.
  PrivateCopy(const std::filesystem::path& original, std::string_view bytes,
              const std::filesystem::path& scratch);

  const std::filesystem::path& path() const { return path_; }
  const platform::LibraryFile& file() const { return file_; }
  /// Returns a hash that identifies this build of the library. The first call reads the whole file.
  const std::string& digest() const;
  void* find(const char* symbol) const { return library_->find(symbol); }
  std::vector<platform::LoadedFile> with_dependencies() const {
    return library_->with_dependencies();
  }

 private:
  /// Loads the libraries that `file` needs and that lie in `folder` or in the file's own search
  /// path.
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
