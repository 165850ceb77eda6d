#pragma once

#include <array>
#include <climits>

#include "platform/diversion.hpp"

namespace kerndock::exec {

using PathText = std::array<char, PATH_MAX>;

/// Returns the path of a file that lies beside this library. It allocates nothing, since the
/// program may be looking for leaks.
PathText neighbour_path(const char* name);

/// A platform::SelectFunction that sends each call to emulator.so, which it loads the first time.
void* select_in_emulator(platform::Diversion* diversion);

}  // namespace kerndock::exec
