#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>

#include "platform/handle.hpp"

namespace kerndock::platform {

/// A file that any number of threads may read at any offset. It is not mapped, because reading
/// straight into pinned memory spares the page faults, and because a file that shrinks is then an
/// error and not a SIGBUS. Its errors name the file.
class InputFile {
 public:
  explicit InputFile(std::filesystem::path path);

  const std::filesystem::path& path() const { return path_; }
  uint64_t size() const { return size_; }

  /// Fills all of `to`, or fails.
  void read(uint64_t offset, std::span<std::byte> to) const;

 private:
  std::filesystem::path path_;
  Handle handle_;
  uint64_t size_ = 0;
};

/// Reads a whole file.
std::string read_file(const std::filesystem::path& path);

/// What the file system records about a file. The stamp changes when the file is written to, or
/// when another file takes its name.
struct FileStamp {
  uint64_t identity = 0;
  uint64_t size = 0;
  int64_t changed_ns = 0;

  bool operator==(const FileStamp&) const = default;
};

/// Returns a file's stamp, or nullopt if there is no such file.
std::optional<FileStamp> stamp_of(const std::filesystem::path& path);

}  // namespace kerndock::platform
