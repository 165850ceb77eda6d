#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string_view>

#include "platform/handle.hpp"
#include "platform/pages.hpp"

namespace kerndock::platform {

/// A file that appears under its name whole, at commit(), or not at all. Until then it has no name
/// or is marked for deletion (where the file system allows), so that even a killed process leaves
/// nothing behind. It is written through a symbolic link, and takes over the owner, group,
/// permissions and ACL of the file that it replaces. Other hard links keep the old file.
/// Errors name the file.
class OutputFile {
 public:
  /// Fails at once if `path` could not be written. Missing folders are made by prepare().
  explicit OutputFile(std::filesystem::path path);
  ~OutputFile();
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  const std::filesystem::path& path() const { return path_; }

  /// Sets the size and claims the space, so that a full disk is an error here and not a SIGBUS
  /// later. It takes a while for a large file and may be done ahead; map() does it otherwise.
  void reserve(size_t size);

  /// Maps the file's bytes, for any number of threads to fill. Threads that used the system's
  /// write() instead would queue on the file's lock.
  std::span<std::byte> map(size_t size);

  /// Readies a part of the mapping for writing, with one system call instead of a fault for each
  /// page.
  static void prefault(std::span<std::byte> part);

  /// Gives the file a hidden name beside its final one, under which other processes may write it
  /// until commit().
  const std::filesystem::path& temporary_name();

  void write(std::string_view content);

  /// Ends the writing and gives up the file's descriptor. The file then waits for commit() under
  /// its temporary name.
  void close();

  /// Does the parts of commit() that touch no existing file: it examines the place again, makes the
  /// missing folders and takes the room for a temporary name. Several files are replaced together
  /// by preparing all of them before committing the first.
  void prepare();

  /// Gives the file its final name, and replaces any file that had that name.
  void commit();

 private:
  /// Fails if the system would refuse the file its name. Says whether a file has that name now.
  bool examine_place() const;
  [[noreturn]] void fail() const;

  std::filesystem::path path_;
  std::filesystem::path target_;     // with links resolved
  std::filesystem::path temporary_;  // empty while the file has no name
  Handle handle_;
  size_t size_ = 0;
  Pages mapping_;
  bool is_prepared_ = false;
};

/// Replaces a file with `content`, whole or not at all.
void write_file(const std::filesystem::path& path, std::string_view content);

}  // namespace kerndock::platform
