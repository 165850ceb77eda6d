#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "store/cache_folder.hpp"

namespace kerndock::storage {

inline constexpr size_t digest_size = 32;

/// A name for some bytes, of 32 hexadecimal digits.
std::string digest(std::string_view bytes);

/// Results that can be made again, kept on disk. Writers replace whole files, so any number may
/// work at once or be killed.
class Cache {
 public:
  explicit Cache(std::optional<std::filesystem::path> folder) : folder_(std::move(folder)) {}

  /// The user's cache of compiled modules.
  static Cache of_modules();

  /// Gives nothing for an entry that is missing or damaged, or that another user may have written.
  std::optional<std::vector<std::string>> find(std::string_view key) const;
  /// An error if the folder cannot be written.
  void keep(std::string_view key, const std::vector<std::string>& fields) const;

 private:
  std::optional<std::filesystem::path> folder_;
};

}  // namespace kerndock::storage
