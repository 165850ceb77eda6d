#pragma once

#include <vector>

#include "platform/process.hpp"
#include "platform/windows/win32.hpp"

namespace kerndock::platform {

struct Spawned {
  Handle job;  // once it is closed, the process and all that it started are killed
  Handle process;
};

/// Returns a copy of a handle that spawn() can hand over, or no handle if that is not valid.
Handle inheritable(HANDLE handle);

/// Starts a process with no standard input, whose standard output and error go to `output`. It
/// inherits that and `more`, under the same numbers, and nothing else.
Spawned spawn(const Command& command, const Handle& output, std::vector<HANDLE> more,
              bool own_group);

}  // namespace kerndock::platform
