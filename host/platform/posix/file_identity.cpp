#include "platform/file_identity.hpp"

#include <sys/stat.h>

namespace kerndock::platform {
namespace {

namespace fs = std::filesystem;

/// Appends `rest` to `real`, a name at a time. Unlike weakly_canonical(), this follows a last link
/// to nothing, and finds a link behind "missing/..". A link to a missing folder stays as it is.
void follow_links(fs::path& real, const fs::path& rest, bool is_last, int& links_left) {
  for (auto name = rest.begin(); name != rest.end(); ++name) {
    if (name->empty() || *name == ".") continue;
    real = *name == ".." ? real.parent_path() : real / *name;
    std::error_code error;
    const fs::path target = fs::read_symlink(real, error);
    if (error || links_left == 0) continue;
    const bool ends_here = is_last && std::next(name) == rest.end();
    if (!ends_here && !fs::exists(real, error)) continue;
    --links_left;
    real = real.parent_path();
    follow_links(real, target, ends_here, links_left);
  }
}

FileIdentity entry_at(const fs::path& real) {
  fs::path folder = real.parent_path();
  struct stat status{};
  while (stat(folder.c_str(), &status) != 0 && folder.has_relative_path()) {
    folder = folder.parent_path();
  }
  return {status.st_dev, status.st_ino, real.lexically_relative(folder).native()};
}

}  // namespace

fs::path real_path(const fs::path& path) {
  int links_left = 40;  // the same limit as Linux has
  std::error_code error;
  fs::path real = path.is_absolute() ? fs::path() : fs::current_path(error);
  follow_links(real, path, true, links_left);
  const bool names_a_folder = !path.has_filename() || path.filename() == ".";
  return names_a_folder ? real / "" : real;
}

FileIdentity entry_identity(const fs::path& path) { return entry_at(real_path(path)); }

FileIdentity file_identity(const fs::path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) {
    const fs::path real = real_path(path);
    if (stat(real.c_str(), &status) != 0) return entry_at(real);
  }
  return {status.st_dev, status.st_ino, {}};
}

}  // namespace kerndock::platform
