#pragma once

#include <kerndock/host.h>

#include "loader/plugin_set.hpp"

namespace kerndock::api {

/// The plugins that calls use. Unlike a job's, they change only when the application says so.
class Plugins {
 public:
  Plugins(loader::SearchPath search_path, const std::filesystem::path& scratch,
          const Observer& observer);

  /// Loads it if this is its first use.
  loader::PluginPtr get(const std::string& name);
  /// As kerndock_plugin_load.
  loader::PluginPtr load(const std::string& name_or_path);
  void add(const loader::PluginPtr& linked);

  /// By name, the file of each that is loaded or can be.
  std::map<std::string, std::filesystem::path> list() const;

 private:
  loader::SearchPath search_path_;
  Observer observer_;
  std::string refusal_;  // of a file whose last good version was given instead
  loader::PluginSet files_;
  std::map<std::string, loader::PluginPtr> loaded_;
};

/// The plugin behind an entry function that is linked into the application.
loader::PluginPtr make_static_plugin(kerndock_entry_function entry);

}  // namespace kerndock::api
