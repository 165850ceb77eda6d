#include "loader/private_copy.hpp"

#include "core/error.hpp"
#include "platform/input_file.hpp"
#include "platform/output_file.hpp"
#include "store/cache.hpp"

namespace kerndock::loader {

namespace fs = std::filesystem;

PrivateCopy::PrivateCopy(const fs::path& original, std::string_view bytes, const fs::path& scratch)
    : file_(platform::inspect_library(bytes)), folder_(scratch) {
  const fs::path real = fs::weakly_canonical(fs::absolute(original));
  path_ = file_.own_folders.empty() ? folder_.path() / real.filename() : mirrored(real);
  platform::write_file(path_, bytes);
  seen_.insert(real);
  load_neighbours(file_, real.parent_path());
  library_.emplace(path_);
  for (const std::string& name : file_.needed) {
    if (platform::SharedLibrary::is_loaded(name)) platform::SharedLibrary(name).keep_forever();
  }
}

const std::string& PrivateCopy::digest() const {
  std::call_once(digested_, [this] { digest_ = store::digest(platform::read_file(path_)); });
  return digest_;
}

/// Repeats the original's whole path inside the private folder, so that $ORIGIN/.. stays inside
/// that folder.
fs::path PrivateCopy::mirrored(const fs::path& original) const {
  return folder_.path() / original.relative_path();
}

/// The system recognises a loaded library by the name inside it. A library without such a name has
/// to be found from the copy's $ORIGIN, so each neighbour gets a link there.
void PrivateCopy::load_neighbours(const platform::LibraryFile& file, const fs::path& folder) {
  std::vector<std::string> places = file.own_folders;
  places.emplace_back(".");
  for (const std::string& name : file.needed) {
    if (fs::path(name).has_parent_path()) continue;
    for (const std::string& place : places) {
      const fs::path neighbour = (folder / place / name).lexically_normal();
      if (!platform::stamp_of(neighbour)) continue;
      if (!seen_.insert(neighbour).second) break;
      // Windows needs no link, since it recognises a loaded library by its file's name.
      if (!platform::is_windows) {
        fs::create_directories(mirrored(neighbour).parent_path());
        fs::create_symlink(neighbour, mirrored(neighbour));
      }
      if (platform::SharedLibrary::is_loaded(name)) break;
      at(fmt::format("it needs {}", neighbour.string()), [&] {
        load_neighbours(platform::inspect_library(platform::read_file(neighbour)),
                        neighbour.parent_path());
        platform::SharedLibrary(neighbour).keep_forever();
      });
      break;
    }
  }
}

}  // namespace kerndock::loader
