#pragma once

#include <atomic>
#include <filesystem>
#include <map>
#include <mutex>
#include <optional>

#include "core/observer.hpp"
#include "loader/plugin.hpp"
#include "loader/search_path.hpp"
#include "platform/input_file.hpp"

namespace kerndock::loader {

/// The plugins that a host has loaded, each kept up to date with its file.
class PluginSet {
 public:
  /// `scratch` holds the last good version of each plugin. Give a new process the same folder, and
  /// it goes on where one that crashed left off. The loaded copies are in TempFolders directly
  /// within `scratch`, which may be removed once their process has ended.
  PluginSet(std::filesystem::path scratch, const Observer& observer);

  /// These two functions return the newest version of a plugin that loads. While its file is
  /// broken, that is an older version, and the observer gets a warning each time.
  PluginPtr get(const std::string& name, const SearchPath& search_path);
  PluginPtr get(const std::filesystem::path& file);

  /// Adds a plugin that is linked into this program. It hides any file of the same name.
  void add(const PluginPtr& linked);

  /// Returns how often a new version has replaced a loaded one.
  size_t reloads() const { return reloads_; }

 private:
  /// The loaded version of one file.
  struct Entry {
    PluginPtr plugin;
    /// The file's stamp, for as long as the file is known to hold `plugin`.
    std::optional<platform::FileStamp> stamp;
  };

  void refresh(const std::filesystem::path& file, const std::filesystem::path& folder,
               Entry& entry);
  PluginPtr load(const std::filesystem::path& file, const std::string& bytes,
                 const platform::FileStamp& stamp, const std::filesystem::path& folder,
                 Plugin* old);
  PluginPtr last_good(const std::filesystem::path& file, const std::filesystem::path& folder);
  std::filesystem::path folder_for(const std::filesystem::path& file) const;

  std::filesystem::path scratch_;
  const Observer& observer_;
  std::recursive_mutex mutex_;
  PluginPtr core_;
  std::map<std::string, PluginPtr> linked_;
  std::atomic<size_t> reloads_ = 0;
  std::map<std::filesystem::path, Entry> entries_;
};

}  // namespace kerndock::loader
