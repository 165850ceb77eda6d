#include "platform/output_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/error.hpp"
#include "platform/descriptor_permit.hpp"
#include "platform/file_identity.hpp"
#include "platform/posix/access_rights.hpp"
#include "platform/posix/errors.hpp"
#include "platform/stray_files.hpp"

namespace kerndock::platform {
namespace {

namespace fs = std::filesystem;

/// Returns the nearest folder above `path` that exists. A link to nothing counts as existing.
fs::path existing_ancestor(fs::path path) {
  struct stat ignored{};
  do {
    path = path.parent_path();
  } while (lstat(path.c_str(), &ignored) != 0 && path.has_relative_path());
  return path;
}

/// A network file system reports a failed write only when a descriptor of the file is closed.
bool was_all_written(const Handle& file) {
  const int copy = fcntl(file.get(), F_DUPFD_CLOEXEC, 0);
  return copy < 0 || close(copy) == 0 || errno == EINTR;
}

bool link_as(const Handle& file, const fs::path& name) {
  const std::string self = fmt::format("/proc/self/fd/{}", file.get());
  return linkat(AT_FDCWD, self.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0;
}

/// Finds the reasons why rename() refuses to replace a file that this user may write.
void require_replaceable(const fs::path& target, const struct statx& file) {
  if ((file.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0) {
    throw input_error("it is mounted by itself, so it cannot be replaced; mount its folder");
  }
  struct statx folder{};
  if (statx(AT_FDCWD, target.parent_path().c_str(), 0, STATX_BASIC_STATS, &folder) != 0) return;
  if (((file.stx_attributes | folder.stx_attributes) & STATX_ATTR_APPEND) != 0) {
    throw input_error("it or its folder is append-only; write to another place");
  }
  const uid_t user = geteuid();
  if ((folder.stx_mode & S_ISVTX) != 0 && user != 0 && user != file.stx_uid &&
      user != folder.stx_uid) {
    throw input_error(
        "it is another user's, in a folder where only owners may replace files; write to another "
        "place");
  }
}

/// Finds the reasons why a new file cannot be made. A link into a missing folder is one: it usually
/// means that a disk is not mounted, so that folder is not made.
void require_creatable(const fs::path& path, const fs::path& target) {
  const fs::path folder = existing_ancestor(target);
  std::error_code ignored;
  if (const fs::path missing = fs::read_symlink(folder, ignored); !missing.empty()) {
    throw input_error("{} is a link to {}, which does not exist; make or mount that folder",
                      folder.string(), missing.string());
  }
  if (fs::is_symlink(target, ignored)) throw input_error("it is a link that leads to itself");
  if (folder == target.parent_path()) return;
  if (fs::is_symlink(path, ignored)) {
    throw input_error("it is a link into {}, which does not exist; make or mount that folder",
                      target.parent_path().string());
  }
  // The system tests the length of a name only once its folder exists.
  const long longest = pathconf(folder.c_str(), _PC_NAME_MAX);
  for (const fs::path& name : target.lexically_relative(folder)) {
    if (longest <= 0 || std::ssize(name.native()) <= longest) continue;
    throw input_error("a name there may have at most {} bytes", longest);
  }
}

}  // namespace

size_t descriptor_limit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  return limit.rlim_cur;
}

OutputFile::OutputFile(fs::path path) : path_(std::move(path)), target_(real_path(path_)) {
  // A replacement is private until it gets the rights of the old file.
  const mode_t mode = examine_place() ? 0600 : 0666;
  const fs::path folder = existing_ancestor(target_);
  handle_ = Handle(open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, mode));
  if (!handle_ && errno == EOPNOTSUPP) {  // NFS and others have no nameless files
    temporary_ = claim_stray_name(folder);
    handle_ = Handle(open(temporary_.c_str(), O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, mode));
    if (!handle_) {
      const int cause = errno;
      release_stray_name(temporary_);
      errno = cause;
    }
  }
  if (!handle_) fail();
}

bool OutputFile::examine_place() const {
  struct statx existing{};
  const bool replaces = statx(AT_FDCWD, target_.c_str(), 0, STATX_BASIC_STATS, &existing) == 0;
  if (!replaces && errno != ENOENT) fail();
  if (!target_.has_filename() || (replaces && !S_ISREG(existing.stx_mode))) {
    throw input_error("cannot write {}: it is a folder or a device, not a file", path_.string());
  }
  if (replaces && access(target_.c_str(), W_OK) != 0) fail();
  at("cannot write " + path_.string(), [&] {
    if (replaces) {
      require_replaceable(target_, existing);
    } else {
      require_creatable(path_, target_);
    }
  });
  return replaces;
}

OutputFile::~OutputFile() {
  if (temporary_.empty()) return;
  unlink(temporary_.c_str());
  release_stray_name(temporary_);
}

void OutputFile::reserve(size_t size) {
  const auto length = static_cast<off_t>(size);
  if (size < size_ && ftruncate(handle_.get(), length) != 0) fail();
  if (size > size_) {
    errno = posix_fallocate(handle_.get(), 0, length);
    if (errno != 0) fail();
  }
  size_ = size;
}

std::span<std::byte> OutputFile::map(size_t size) {
  mapping_.reset();
  reserve(size);
  if (size == 0) return {};
  void* address = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, handle_.get(), 0);
  if (address == MAP_FAILED) fail();
  mapping_ = Pages(static_cast<std::byte*>(address), UnmapPages{size});
  return {mapping_.get(), size};
}

void OutputFile::prefault(std::span<std::byte> part) {
  const size_t skew = reinterpret_cast<uintptr_t>(part.data()) % getpagesize();
  madvise(part.data() - skew, part.size() + skew, MADV_POPULATE_WRITE);  // only a hint
}

const fs::path& OutputFile::temporary_name() {
  if (!temporary_.empty()) return temporary_;
  temporary_ = claim_stray_name(existing_ancestor(target_));
  if (!link_as(handle_, temporary_)) fail();
  return temporary_;
}

void OutputFile::write(std::string_view content) {
  mapping_.reset();
  if (content.size() < size_) reserve(content.size());
  for (size_t done = 0; done < content.size();) {
    const ssize_t count = uninterrupted([&] {
      return pwrite(handle_.get(), &content[done], content.size() - done, static_cast<off_t>(done));
    });
    if (count < 0) fail();
    done += count;
  }
  size_ = content.size();
}

void OutputFile::close() {
  mapping_.reset();
  if (!was_all_written(handle_)) fail();
  temporary_name();
  copy_access_rights(target_, handle_);
  handle_ = {};
}

void OutputFile::prepare() {
  mapping_.reset();
  if (examine_place()) {
    if (handle_) close();
  } else {
    if (handle_ && !was_all_written(handle_)) fail();
    std::error_code error;
    fs::create_directories(target_.parent_path(), error);
    if (error) throw input_error("cannot write {}: {}", path_.string(), error.message());
  }
  is_prepared_ = true;
}

void OutputFile::commit() {
  if (!is_prepared_) prepare();
  if (temporary_.empty() && link_as(handle_, target_)) return;
  // A link cannot replace a file.
  if (rename(temporary_name().c_str(), target_.c_str()) != 0) fail();
  release_stray_name(std::exchange(temporary_, {}));
}

void OutputFile::fail() const {
  throw input_error("cannot write {}: {}", path_.string(), last_error());
}

}  // namespace kerndock::platform
