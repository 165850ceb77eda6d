#include "platform/file_identity.hpp"

#include <sys/stat.h>

namespace kerndock::platform {

namespace fs = std::filesystem;

fs::path real_path(const fs::path& path) {
  constexpr int most_links = 40;  // the same limit as Linux has
  std::error_code error;
  fs::path real = fs::absolute(path, error);
  for (int links = 0; links < most_links; ++links) {
    fs::path next = fs::weakly_canonical(real, error);
    if (error) break;
    // What remains is a link to nothing, or a link that was hidden behind "missing/..".
    if (const fs::path target = fs::read_symlink(next, error); !error) {
      next = next.parent_path() / target;
    }
    if (next == real) break;
    real = std::move(next);
  }
  return real;
}

FileIdentity entry_identity(const fs::path& path) {
  const fs::path real = real_path(path);
  fs::path folder = real.parent_path();
  struct stat status{};
  while (stat(folder.c_str(), &status) != 0 && folder.has_relative_path()) {
    folder = folder.parent_path();
  }
  return {status.st_dev, status.st_ino, real.lexically_relative(folder).native()};
}

FileIdentity file_identity(const fs::path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 && stat(real_path(path).c_str(), &status) != 0) {
    return entry_identity(path);
  }
  return {status.st_dev, status.st_ino, {}};
}

}  // namespace kerndock::platform
