#pragma once

#include <chrono>
#include <filesystem>
#include <memory>

#include "loader/modules/directives.hpp"
#include "platform/input_file.hpp"

namespace kerndock::loader {

/// A place where a compiler may look for a header, and what was there.
struct Dependency {
  std::filesystem::path path;
  /// The digest of the file's contents. It is empty if there was no file that could be read.
  std::string digest;
  /// Taken before the file was read. A folder has one too.
  std::optional<platform::FileStamp> stamp;
  /// The file was old enough that any later change must also change its stamp.
  bool is_stamp_proof = false;
  /// Null if there was no file.
  std::shared_ptr<const Directives> directives;

  /// Whether the same is still there.
  bool is_current() const;
  /// Whether the file was last changed before `time`, however coarse its file system's clock is.
  bool is_older_than(std::chrono::system_clock::time_point time) const;
};

/// Reads the file, if there is one.
Dependency examine_file(const std::filesystem::path& path);

/// As examine_file(), but a file that this process has read before is read again only if its stamp
/// differs. Tuning would otherwise read the toolkit's headers once more for every candidate.
Dependency examine_file_once(const std::filesystem::path& path);

}  // namespace kerndock::loader
