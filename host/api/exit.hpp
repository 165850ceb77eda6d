#pragma once

#include <string_view>

#include "platform/temp_folder.hpp"

// exit() destroys statics in the reverse order of their construction, while other threads go on
// running. An application's static that holds a host therefore outlives the statics of that host's
// plugins, and so may a call on another thread. Neither must use them. An exit handler that is
// registered after each plugin loads refuses new calls, and waits for those that are under way.
//
// The host's own function-local statics may be constructed later still, so those that own memory
// are never destroyed.
namespace kerndock::api {

/// Makes process_is_exiting() true, and waits for other threads' calls, before any static that
/// exists now is destroyed.
void watch_for_exit();

/// Calls watch_for_exit() if a plugin has been loaded since the last call of this function.
void watch_new_plugins();

bool process_is_exiting();

inline constexpr std::string_view exiting_message = "the process is exiting";

/// Throws once the process is exiting, so that a long call ends at its next step.
void stop_if_exiting();

/// While an ActiveCall lives, exit waits for its thread. A thread may have several, nested.
class ActiveCall {
 public:
  ActiveCall();
  ~ActiveCall();
  ActiveCall(const ActiveCall&) = delete;
  ActiveCall& operator=(const ActiveCall&) = delete;

  /// Whether exit began before this thread entered the library, and so may not wait for it.
  bool is_too_late() const { return is_too_late_; }

 private:
  bool is_too_late_ = false;
};

/// A temporary folder that is removed by its destructor, or at exit if that comes first.
class Scratch {
 public:
  Scratch();
  ~Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  const std::filesystem::path& path() const { return folder_.path(); }

 private:
  platform::TempFolder folder_;
};

}  // namespace kerndock::api
