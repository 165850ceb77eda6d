#pragma once

#include "platform/system.hpp"
#include "support/command.hpp"

namespace kerndock::test {

/// Returns the path of a program or library that is built from fixtures/.
inline std::string foreign(const std::string& name) {
  return built("tests/commands/programs/fixtures/" + name);
}

/// GCC 12's LeakSanitizer guesses where a loaded library's thread-local variables lie, and crashes
/// at the end of a program when it has guessed wrong.
inline void stop_leak_checker_guessing(Environment& environment) {
  environment["ASAN_OPTIONS"] =
      platform::environment("ASAN_OPTIONS").value_or("") + ":intercept_tls_get_addr=0";
}

}  // namespace kerndock::test
