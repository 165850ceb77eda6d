#include "platform/private_files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/error.hpp"
#include "platform/handle.hpp"
#include "platform/posix/errors.hpp"

// With an access control list, the group's bits are the most that any entry grants, so the mode
// alone tells and sets what other users may do.
namespace kerndock::platform {

std::optional<Exposure> exposure_of(const std::filesystem::path& path) {
  struct stat status{};
  if (lstat(path.c_str(), &status) != 0) return std::nullopt;
  if (S_ISLNK(status.st_mode)) {
    if (status.st_uid != geteuid() && status.st_uid != 0) return Exposure::foreign;
    if (stat(path.c_str(), &status) != 0) return std::nullopt;
  }
  if (status.st_uid != geteuid()) return Exposure::foreign;
  if ((status.st_mode & (S_IWGRP | S_IWOTH)) != 0) return Exposure::writable;
  return (status.st_mode & (S_IRWXG | S_IRWXO)) != 0 ? Exposure::readable : Exposure::none;
}

void make_private(const std::filesystem::path& path) {
  struct stat status{};
  // A folder with the sticky bit, such as /tmp, is meant to be shared.
  if (exposure_of(path) == Exposure::foreign || stat(path.c_str(), &status) != 0 ||
      (status.st_mode & S_ISVTX) != 0) {
    return;
  }
  chmod(path.c_str(), status.st_mode & S_IRWXU);
}

void make_private_folder(const std::filesystem::path& folder) {
  // The umask may take away the owner's permissions too.
  if (mkdir(folder.c_str(), S_IRWXU) == 0) chmod(folder.c_str(), S_IRWXU);
}

std::string read_trusted_file(const std::filesystem::path& path) {
  // The open file is examined, since its name may meanwhile be given to another.
  const Handle file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status{};
  if (!file || fstat(file.get(), &status) != 0)
    throw input_error("cannot read {}: {}", path.string(), last_error());
  if ((status.st_uid != geteuid() && status.st_uid != 0) ||
      (status.st_mode & (S_IWGRP | S_IWOTH)) != 0) {
    throw input_error("another user may have written {}", path.string());
  }
  std::string content(static_cast<size_t>(status.st_size), '\0');
  for (size_t done = 0; done < content.size();) {
    const ssize_t count =
        uninterrupted([&] { return read(file.get(), &content[done], content.size() - done); });
    if (count < 0) throw input_error("cannot read {}: {}", path.string(), last_error());
    if (count == 0) content.resize(done);
    done += static_cast<size_t>(count);
  }
  return content;
}

}  // namespace kerndock::platform
