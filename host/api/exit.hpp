#pragma once

#include "platform/temp_folder.hpp"

// exit() destroys statics in the reverse order of their construction. An application's static that
// holds a host therefore outlives the statics of that host's plugins, and must not use them.
namespace kerndock::api {

/// Makes process_is_exiting() true before any static that exists now is destroyed.
void watch_for_exit();

/// Calls watch_for_exit() if a plugin has been loaded since the last call of this function.
void watch_new_plugins();

bool process_is_exiting();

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
