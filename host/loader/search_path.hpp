#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/observer.hpp"

namespace kerndock::loader {

/// The folders in which plugins are looked for, in order.
class SearchPath {
 public:
  /// The folders in `first` come before KERNDOCK_PLUGIN_PATH, the user's folder and the installed
  /// one. Messages name `option` as the way to add a folder.
  explicit SearchPath(std::vector<std::filesystem::path> first,
                      std::string option = command_option);

  static constexpr const char* command_option = "--plugin-dir";

  const std::vector<std::filesystem::path>& folders() const { return folders_; }

  /// Returns the first file for the plugin `name`. If there is none, the error lists the folders.
  std::filesystem::path find(const std::string& name, const Observer& observer) const;

  /// Returns the first file for each plugin's name, sorted by name.
  std::vector<std::filesystem::path> list() const;

 private:
  std::vector<std::filesystem::path> folders_;
  std::string option_;
};

/// Returns the folder above bin/ and lib/, in an installed tree or a build folder.
std::filesystem::path installation_folder();

}  // namespace kerndock::loader
