#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

// The cache holds code that will be run, and text from its user's sources, so it is private.
namespace kerndock::storage {

inline constexpr std::string_view modules_folder = "modules";
inline constexpr std::string_view tuning_folder = "tuning";

/// KERNDOCK_CACHE_DIR, or the user's cache folder.
std::optional<std::filesystem::path> cache_folder();
/// A folder within that.
std::optional<std::filesystem::path> cache_folder(std::string_view name);

/// Closes to other users a cache that is open to them, and removes the compiled modules that they
/// could have written. A folder that holds more than the cache keeps its own permissions.
void make_cache_private();

/// Replaces a file of the cache whole, and makes its folders where they are missing. It is an error
/// if the file cannot be written, or if other users could write in its folder.
void write_private_file(const std::filesystem::path& file, std::string_view content);

}  // namespace kerndock::storage
