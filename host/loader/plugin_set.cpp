#include "loader/plugin_set.hpp"

#include <array>
#include <chrono>

#include "core/error.hpp"
#include "loader/core_plugin.hpp"
#include "platform/output_file.hpp"

namespace kerndock::loader {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

/// Whether any further change to a file must change its stamp. File times tick coarsely, so a file
/// that has just changed can change again under the same stamp.
bool is_settled(const platform::FileStamp& stamp) {
  const auto tick = stamp.changed_ns % 1'000'000'000 == 0 ? 2000ms : 20ms;
  const auto age = std::chrono::system_clock::now().time_since_epoch() -
                   std::chrono::nanoseconds(stamp.changed_ns);
  return std::chrono::abs(age) > tick;
}

/// Whether a file exists, and has exactly these bytes.
bool holds(const fs::path& file, std::string_view bytes) {
  const auto stamp = platform::stamp_of(file);
  if (!stamp || stamp->size != bytes.size()) return false;
  const platform::InputFile input(file);
  std::array<char, 32768> piece;
  for (size_t offset = 0; offset < bytes.size(); offset += piece.size()) {
    const std::string_view wanted = bytes.substr(offset, piece.size());
    input.read(offset, std::as_writable_bytes(std::span(piece).first(wanted.size())));
    if (wanted != std::string_view(piece.data(), wanted.size())) return false;
  }
  return true;
}

/// A marker that exists while a plugin is being loaded. It is left behind if the loading ends the
/// process.
class LoadMarker {
 public:
  LoadMarker(fs::path path, const std::string& identity) : path_(std::move(path)) {
    platform::write_file(path_, identity);
  }
  ~LoadMarker() {
    std::error_code ignored;
    fs::remove(path_, ignored);
  }
  LoadMarker(const LoadMarker&) = delete;
  LoadMarker& operator=(const LoadMarker&) = delete;

 private:
  fs::path path_;
};

}  // namespace

PluginSet::PluginSet(fs::path scratch, const Observer& observer)
    : scratch_(std::move(scratch)), observer_(observer) {}

fs::path PluginSet::folder_for(const fs::path& file) const {
  return scratch_ / fmt::format("{:016x}", fs::hash_value(file));
}

PluginPtr PluginSet::get(const std::string& name, const SearchPath& search_path) {
  const std::scoped_lock lock(mutex_);
  if (name == core_plugin_name) {
    if (!core_) core_ = make_core_plugin();
    return core_;
  }
  if (const auto found = linked_.find(name); found != linked_.end()) return found->second;
  return get(search_path.find(name, observer_));
}

void PluginSet::add(const PluginPtr& linked) {
  const std::scoped_lock lock(mutex_);
  linked_[linked->name()] = linked;
}

PluginPtr PluginSet::get(const fs::path& file) {
  const std::scoped_lock lock(mutex_);
  const fs::path key = fs::absolute(file).lexically_normal();
  const fs::path folder = folder_for(key);
  Entry& entry = entries_[key];
  try {
    refresh(file, folder, entry);
  } catch (const Error& error) {
    const std::string problem = fmt::format("cannot load {}: {}", file.string(), error.what());
    if (!entry.plugin) entry.plugin = last_good(file, folder);
    if (!entry.plugin) throw Error(std::max(error.kind(), ErrorKind::plugin), problem);
    observer_.log(LogLevel::warning, problem + "; its last good version is used instead");
  }
  return entry.plugin;
}

PluginPtr PluginSet::last_good(const fs::path& file, const fs::path& folder) {
  if (!fs::exists(folder / "good")) return nullptr;
  observer_.activity(fmt::format("loading the last good version of {}", file.string()));
  try {
    return std::make_shared<Plugin>(file, platform::read_file(folder / "good"), scratch_);
  } catch (const Error&) {
    // A library that the old version needs may have gone. The new file's problem matters more.
    return nullptr;
  }
}

void PluginSet::refresh(const fs::path& file, const fs::path& folder, Entry& entry) {
  const auto stamp = platform::stamp_of(file);
  if (stamp && entry.stamp == stamp) return;
  entry.stamp.reset();
  const bool settled = stamp && is_settled(*stamp);
  const std::string bytes = platform::read_file(file);
  if (!stamp || platform::stamp_of(file) != stamp) {
    throw plugin_error("it is being written; let its build or copy finish");
  }
  if (!entry.plugin || !holds(entry.plugin->copy()->path(), bytes)) {
    PluginPtr loaded = load(file, bytes, *stamp, folder, entry.plugin.get());
    if (entry.plugin) {
      observer_.activity("unloading the old version of " + file.string());
      ++reloads_;
    }
    entry.plugin = std::move(loaded);
  }
  if (settled) entry.stamp = stamp;
}

PluginPtr PluginSet::load(const fs::path& file, const std::string& bytes,
                          const platform::FileStamp& stamp, const fs::path& folder, Plugin* old) {
  const std::string identity =
      fmt::format("{} {} {}", stamp.identity, stamp.size, stamp.changed_ns);
  if (fs::exists(folder / "good") && holds(folder / "loading", identity)) {
    throw plugin_error("it crashed or hung when it was loaded; correct its source and rebuild it");
  }
  const LoadMarker marker(folder / "loading", identity);
  observer_.activity(fmt::format("loading the plugin {}", file.string()));
  auto plugin = std::make_shared<Plugin>(file, bytes, scratch_);
  if (old != nullptr) plugin->follow(*old);
  fs::remove(folder / "good");
  std::error_code no_links;
  // Windows may refuse to remove any name of a loaded file.
  if (!platform::is_windows)
    fs::create_hard_link(plugin->copy()->path(), folder / "good", no_links);
  if (platform::is_windows || no_links) platform::write_file(folder / "good", bytes);
  observer_.log(LogLevel::debug, fmt::format("loaded {}", file.string()));
  return plugin;
}

}  // namespace kerndock::loader
