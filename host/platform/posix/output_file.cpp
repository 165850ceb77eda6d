#include "platform/output_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <random>

#include "core/error.hpp"
#include "platform/posix/errors.hpp"

namespace kerndock::platform {
namespace {

namespace fs = std::filesystem;

fs::path existing_ancestor(fs::path path) {
  do {
    path = path.parent_path();
  } while (access(path.c_str(), F_OK) != 0 && path.has_relative_path());
  return path;
}

fs::path unused_name(const fs::path& folder) {
  std::random_device random;
  return folder / fmt::format(".kerndock-{:08x}{:08x}", random(), random());
}

}  // namespace

OutputFile::OutputFile(fs::path path) : path_(std::move(path)) {
  std::error_code error;
  target_ = fs::weakly_canonical(fs::absolute(path_), error);
  if (error) throw input_error("cannot write {}: {}", path_.string(), error.message());
  struct stat existing{};
  const bool replaces = stat(target_.c_str(), &existing) == 0;
  if (!target_.has_filename() || (replaces && !S_ISREG(existing.st_mode))) {
    throw input_error("cannot write {}: it is a folder or a device, not a file", path_.string());
  }
  if (replaces && access(target_.c_str(), W_OK) != 0) fail();

  const fs::path folder = existing_ancestor(target_);
  handle_ = Handle(open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0666));
  if (!handle_ && errno == EOPNOTSUPP) {  // NFS and others have no nameless files
    temporary_ = unused_name(folder);
    handle_ = Handle(open(temporary_.c_str(), O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0666));
  }
  if (!handle_) fail();
  if (replaces) fchmod(handle_.get(), existing.st_mode & 0777);
}

OutputFile::~OutputFile() {
  if (!temporary_.empty()) unlink(temporary_.c_str());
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

void OutputFile::write(std::string_view content) {
  std::ranges::copy(std::as_bytes(std::span(content)), map(content.size()).begin());
}

void OutputFile::commit() {
  mapping_.reset();
  std::error_code error;
  fs::create_directories(target_.parent_path(), error);
  if (error) throw input_error("cannot write {}: {}", path_.string(), error.message());
  if (temporary_.empty()) {
    const std::string self = fmt::format("/proc/self/fd/{}", handle_.get());
    const auto link_as = [&](const fs::path& name) {
      return linkat(AT_FDCWD, self.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0;
    };
    if (link_as(target_)) return;
    temporary_ = unused_name(target_.parent_path());  // a link cannot replace a file
    if (!link_as(temporary_)) fail();
  }
  if (rename(temporary_.c_str(), target_.c_str()) != 0) fail();
  temporary_.clear();
}

void OutputFile::fail() const {
  throw input_error("cannot write {}: {}", path_.string(), last_error());
}

void write_file(const fs::path& path, std::string_view content) {
  OutputFile file(path);
  file.write(content);
  file.commit();
}

}  // namespace kerndock::platform
