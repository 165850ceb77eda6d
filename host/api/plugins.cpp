#include "api/plugins.hpp"

#include <utility>

#include "api/exit.hpp"
#include "core/error.hpp"
#include "loader/core_plugin.hpp"

namespace kerndock::api {

Plugins::Plugins(loader::SearchPath search_path, const std::filesystem::path& scratch,
                 const Observer& observer)
    : search_path_(std::move(search_path)), files_(scratch, observer_) {
  observer_.log = [this, &observer](LogLevel level, const std::string& message) {
    if (level == LogLevel::warning) refusal_ = message;
    observer.log(level, message);
  };
  loaded_.emplace(loader::core_plugin_name, loader::make_core_plugin());
}

loader::PluginPtr Plugins::get(const std::string& name) {
  const auto found = loaded_.find(name);
  if (found != loaded_.end()) return found->second;
  if (std::filesystem::path(name).has_parent_path()) {
    throw input_error("\"{}\" is no plugin's name; load the file first, then use its stem", name);
  }
  return load(name);
}

loader::PluginPtr Plugins::load(const std::string& name_or_path) {
  std::filesystem::path file = name_or_path;
  const std::string name = file.has_parent_path() ? file.stem().string() : name_or_path;
  const auto known = loaded_.find(name);
  if (known != loaded_.end() && known->second->file().empty()) {
    if (!file.has_parent_path()) return known->second;
    throw input_error("cannot load {}: a plugin named \"{}\" is part of this program", name_or_path,
                      name);
  }
  if (!file.has_parent_path()) {
    file = known != loaded_.end() ? known->second->file() : search_path_.find(name, observer_);
  }
  refusal_.clear();
  loader::PluginPtr plugin = files_.get(std::filesystem::absolute(file));
  watch_new_plugins();
  if (!refusal_.empty()) throw Error(ErrorKind::plugin, refusal_);
  return loaded_[name] = std::move(plugin);
}

void Plugins::add(const loader::PluginPtr& linked) { loaded_[linked->name()] = linked; }

std::map<std::string, std::filesystem::path> Plugins::list() const {
  std::map<std::string, std::filesystem::path> files;
  for (const auto& [name, plugin] : loaded_) files.emplace(name, plugin->file());
  for (const auto& file : search_path_.list()) files.emplace(file.stem().string(), file);
  return files;
}

loader::PluginPtr make_static_plugin(kerndock_entry_function entry) {
  const kerndock_plugin* table = entry(KERNDOCK_ABI_VERSION);
  watch_for_exit();
  // Past its first two fields, another major version's table cannot be read.
  const bool named =
      table != nullptr && table->abi_version >> 16 == KERNDOCK_ABI_MAJOR && table->name != nullptr;
  const std::string name = named ? table->name : "";
  if (name == loader::core_plugin_name) {
    throw plugin_error("the name \"{}\" is taken; give the static plugin another", name);
  }
  return at("cannot add the static plugin",
            [&] { return std::make_shared<loader::Plugin>(name, table); });
}

}  // namespace kerndock::api
