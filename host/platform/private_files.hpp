#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

// Files and folders that only their owner may use.
namespace kerndock::platform {

/// What other users may do with a file or a folder. The system's administrator does not count.
enum class Exposure : uint8_t { none, readable, writable, foreign };

/// Tells what other users may do with a file or a folder. Returns `foreign` if it, or a link that
/// names it, belongs to another user, and nullopt if it does not exist.
std::optional<Exposure> exposure_of(const std::filesystem::path& path);

/// Takes every permission on `path` from other users, if this user owns it and the file system
/// allows.
void make_private(const std::filesystem::path& path);

/// Makes a folder that is private from the start. A failure shows when the folder is used.
void make_private_folder(const std::filesystem::path& folder);

/// Reads a whole file. It is an error if another user owns the file or may write to it.
std::string read_trusted_file(const std::filesystem::path& path);

}  // namespace kerndock::platform
