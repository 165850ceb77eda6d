#include "api/exit.hpp"

#include <atomic>
#include <boost/interprocess/detail/os_thread_functions.hpp>
#include <cstdlib>
#include <map>
#include <mutex>

#include "loader/plugin.hpp"

namespace kerndock::api {
namespace {

using boost::interprocess::ipcdetail::get_current_process_id;

std::atomic<bool> exiting;
std::atomic<size_t> watched_loads;

/// The folders of all Scratch objects that exist.
struct OpenFolders {
  std::mutex mutex;
  /// Maps each folder to the process that made it, so that a forked child's exit does not remove
  /// its parent's folders.
  std::map<std::filesystem::path, decltype(get_current_process_id())> owners;
};

OpenFolders& open_folders() {
  // The list is never destroyed, because it is needed until the process ends.
  static auto* const folders = new OpenFolders;
  return *folders;
}

void note_exit() {
  if (exiting.exchange(true)) return;
  const std::scoped_lock lock(open_folders().mutex);
  for (const auto& [folder, owner] : open_folders().owners) {
    std::error_code ignored;
    if (owner == get_current_process_id()) std::filesystem::remove_all(folder, ignored);
  }
}

}  // namespace

void watch_for_exit() { std::ignore = std::atexit(note_exit); }

void watch_new_plugins() {
  const size_t loads = loader::Plugin::loads();
  if (watched_loads.exchange(loads) != loads) watch_for_exit();
}

bool process_is_exiting() { return exiting.load(std::memory_order_relaxed); }

Scratch::Scratch() {
  const std::scoped_lock lock(open_folders().mutex);
  open_folders().owners.emplace(path(), get_current_process_id());
}

Scratch::~Scratch() {
  const std::scoped_lock lock(open_folders().mutex);
  open_folders().owners.erase(path());
}

}  // namespace kerndock::api
