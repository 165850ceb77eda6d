#pragma once

#include <chrono>
#include <optional>

#include "platform/process.hpp"

namespace kerndock::platform {

/// A program that runs in this one's place. It is looked for as a shell would, and gets the
/// standard streams, the terminal's signals, and any signal that is sent to end this process.
/// This process must have no other thread.
class ForegroundProgram {
 public:
  explicit ForegroundProgram(const Command& command);

  /// Waits at most `longest`. Once the program has ended, returns its status as a shell gives it,
  /// which is 128 + N after the signal N.
  std::optional<int> wait(std::chrono::milliseconds longest);

  /// Kills the program and all that it has started, even what has left its process group.
  void kill_with_descendants();

 private:
  int id_ = -1;
};

}  // namespace kerndock::platform
