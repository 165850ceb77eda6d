#pragma once

#include <compare>
#include <cstdint>
#include <filesystem>

// Tells whether two paths mean the same file, however they are spelled or linked.
namespace kerndock::platform {

/// Returns the absolute path that writing to `path` would reach. Symbolic links are followed, even
/// a last one whose file does not exist yet. A link that cannot be followed stays in the path.
std::filesystem::path real_path(const std::filesystem::path& path);

/// A file or folder as the system numbers it, and a path below it.
struct FileIdentity {
  uint64_t device = 0;
  uint64_t number = 0;
  std::filesystem::path::string_type below;

  auto operator<=>(const FileIdentity&) const = default;
};

/// Identifies the entry in a folder that writing to `path` would make or replace. Two hard links to
/// one file are two entries.
FileIdentity entry_identity(const std::filesystem::path& path);

/// Identifies the file itself, so all its hard links agree. A file that does not exist yet is
/// identified by its entry.
FileIdentity file_identity(const std::filesystem::path& path);

/// Whether an identity from file_identity() is that of a file which exists.
inline bool exists(const FileIdentity& file) { return file.below.empty(); }

}  // namespace kerndock::platform
