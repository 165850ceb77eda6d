#include "api/exit.hpp"

#include <atomic>
#include <boost/interprocess/detail/os_thread_functions.hpp>
#include <chrono>
#include <cstdlib>
#include <map>
#include <mutex>
#include <thread>

#include "core/error.hpp"
#include "loader/plugin.hpp"
#include "platform/address_space.hpp"
#include "platform/system.hpp"

namespace kerndock::api {
namespace {

using boost::interprocess::ipcdetail::get_current_process_id;
using namespace std::chrono_literals;

/// How long exit waits for other threads, since an op that hangs must not keep the process alive.
constexpr auto longest_wait = 5s;

std::atomic<bool> exiting;
std::atomic<size_t> watched_loads;

/// A thread counts itself and then reads `exiting`, and exit sets `exiting` and then reads this
/// count. At least one of the two therefore sees the other.
std::atomic<int> threads_in_library;
thread_local int call_depth = 0;

/// This thread's share of threads_in_library. An op or a log callback may itself exit or fork.
int own_count() { return call_depth > 0 ? 1 : 0; }

void wait_for_other_threads() {
  // Windows ends the other threads before a DLL's exit handlers run.
  if (platform::is_windows) return;
  const auto deadline = std::chrono::steady_clock::now() + longest_wait;
  while (threads_in_library > own_count() && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(1ms);
  }
}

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
  wait_for_other_threads();
  const std::scoped_lock lock(open_folders().mutex);
  for (const auto& [folder, owner] : open_folders().owners) {
    std::error_code ignored;
    if (owner == get_current_process_id()) std::filesystem::remove_all(folder, ignored);
  }
}

}  // namespace

void watch_for_exit() {
  static std::once_flag watches_forks;
  std::call_once(watches_forks,
                 [] { platform::call_in_forked_child([] { threads_in_library = own_count(); }); });
  std::ignore = std::atexit(note_exit);
}

void watch_new_plugins() {
  const size_t loads = loader::Plugin::loads();
  if (watched_loads != loads && watched_loads.exchange(loads) != loads) watch_for_exit();
}

bool process_is_exiting() { return exiting; }

void stop_if_exiting() {
  if (exiting) throw Error(ErrorKind::plugin, std::string(exiting_message));
}

ActiveCall::ActiveCall() {
  if (call_depth++ > 0) return;
  ++threads_in_library;
  is_too_late_ = exiting;
}

ActiveCall::~ActiveCall() {
  if (--call_depth == 0) --threads_in_library;
}

Scratch::Scratch() {
  const std::scoped_lock lock(open_folders().mutex);
  open_folders().owners.emplace(path(), get_current_process_id());
}

Scratch::~Scratch() {
  const std::scoped_lock lock(open_folders().mutex);
  open_folders().owners.erase(path());
}

}  // namespace kerndock::api
