#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>

#include "platform/handle.hpp"

namespace kerndock::platform {

/// A file read at any offset, by any number of threads. It is not mapped: reading straight into
/// pinned memory spares the page faults, and a file that shrinks is an error, not a SIGBUS.
/// Errors name the file.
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

/// A whole file.
std::string read_file(const std::filesystem::path& path);

/// Differs once a file has been written to, or another has taken its name.
struct FileStamp {
  uint64_t identity = 0;
  uint64_t size = 0;
  int64_t changed_ns = 0;

  bool operator==(const FileStamp&) const = default;
};

/// Nothing if there is no such file.
std::optional<FileStamp> stamp_of(const std::filesystem::path& path);

}  // namespace kerndock::platform
