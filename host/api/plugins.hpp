#pragma once

#include <kerndock/host.h>

#include "loader/plugin_set.hpp"

namespace kerndock::api {

/// The plugins that calls use. Unlike a job's plugins, they are reloaded only when the application
/// asks.
class Plugins {
 public:
  Plugins(loader::SearchPath search_path, const std::filesystem::path& scratch,
          const Observer& observer);

  /// Returns the plugin `name`, and loads it if this is its first use.
  loader::PluginPtr get(const std::string& name);
  /// Loads a plugin, or reloads it if its file has changed. This implements kerndock_plugin_load.
  loader::PluginPtr load(const std::string& name_or_path);
  /// Adds a plugin that is linked into the application.
  void add(const loader::PluginPtr& linked);

  /// Returns the name and the file of each plugin that is loaded or is on the search path.
  std::map<std::string, std::filesystem::path> list() const;

 private:
  loader::SearchPath search_path_;
  Observer observer_;
  /// The warning with which `files_` refused a file and gave its last good version instead.
  std::string refusal_;
  loader::PluginSet files_;
  std::map<std::string, loader::PluginPtr> loaded_;
};

/// Makes a Plugin from an entry function that is linked into the application.
loader::PluginPtr make_static_plugin(kerndock_entry_function entry);

}  // namespace kerndock::api
