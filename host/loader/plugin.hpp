#pragma once

#include <atomic>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>

#include "loader/attachment.hpp"
#include "loader/private_copy.hpp"
#include "loader/table.hpp"

namespace kerndock::loader {

/// One version of a plugin, loaded. Whoever holds it can finish with it, whatever becomes of its
/// file. Devices must outlast the plugins that have run on them.
class Plugin {
 public:
  /// `bytes` are the contents of `file`. A copy of them is kept in `scratch`.
  Plugin(const std::filesystem::path& file, std::string_view bytes,
         const std::filesystem::path& scratch);

  /// A table that is part of this program.
  Plugin(std::string name, const kerndock_plugin* table);

  /// Goes up whenever this process loads a plugin's file.
  static size_t loads();

  const std::string& name() const { return name_; }
  /// Empty for a plugin that is built in.
  const std::filesystem::path& file() const { return file_; }
  const PrivateCopy* copy() const { return copy_.get(); }
  const Table& table() const { return table_; }

  /// Refuses a name that is unknown, and an op that needs what this host lacks.
  const Op& op(std::string_view name) const;

  /// What the plugin keeps for the stream's home. The stream's device must be active.
  Attachment& on(device::Stream& stream);

  /// Attaches to each stream that `other` has run on, or fails as a first run there would.
  void follow(Plugin& other);

 private:
  std::string name_;
  std::filesystem::path file_;
  std::unique_ptr<PrivateCopy> copy_;
  Table table_;
  std::mutex mutex_;
  std::map<device::Stream*, Attachment> attachments_;
  std::atomic<Attachment*> latest_ = nullptr;  // spares a launch the lock
};

using PluginPtr = std::shared_ptr<Plugin>;

}  // namespace kerndock::loader
