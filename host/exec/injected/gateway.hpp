#pragma once

#include "platform/diversion.hpp"

namespace kerndock::exec {

/// Returns the path of a file that lies beside this library. It lasts for ever.
const char* neighbour_path(const char* name);

/// A platform::SelectFunction that sends each call to emulator.so, which it loads the first time.
void* select_in_emulator(platform::Diversion* diversion);

}  // namespace kerndock::exec
