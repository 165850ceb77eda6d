#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The user's cache on disk. It holds code that will be run, and text from the user's sources, so no
// other user may read or write it.
namespace kerndock::store {

inline constexpr std::string_view modules_folder = "modules";
inline constexpr std::string_view tuning_folder = "tuning";

/// Returns KERNDOCK_CACHE_DIR, or else Kerndock's folder among the user's caches.
std::optional<std::filesystem::path> cache_folder();
/// Returns the folder of this name within the cache.
std::optional<std::filesystem::path> cache_folder(std::string_view name);

/// Closes to other users a cache that is open to them, and removes the compiled modules that they
/// could have written. A folder that holds more than the cache keeps its own permissions.
void make_cache_private();

/// Replaces a file of the cache whole, and makes its folders where they are missing. It is an error
/// if the file cannot be written, or if other users could write in its folder.
void write_private_file(const std::filesystem::path& file, std::string_view content);

inline constexpr size_t digest_size = 32;

/// Returns a hash of the bytes, as 32 hexadecimal digits.
std::string digest(std::string_view bytes);

/// A folder of results that can be made again, each a list of fields under a key. Writers replace
/// whole files, so any number of them may work at once or be killed.
class Cache {
 public:
  explicit Cache(std::optional<std::filesystem::path> folder) : folder_(std::move(folder)) {}

  /// Opens the user's cache of compiled modules.
  static Cache of_modules();

  /// Returns nullopt for an entry that is missing or damaged, or that another user may have
  /// written.
  std::optional<std::vector<std::string>> find(std::string_view key) const;
  /// Stores an entry. It is an error if the folder cannot be written.
  void keep(std::string_view key, const std::vector<std::string>& fields) const;

 private:
  std::optional<std::filesystem::path> folder_;
};

}  // namespace kerndock::store
