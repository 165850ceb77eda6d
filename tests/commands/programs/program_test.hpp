#pragma once

#include "support/command.hpp"

namespace kerndock::test {

/// Returns the path of a program or library that is built from fixtures/.
inline std::string foreign(const std::string& name) {
  return built("tests/commands/programs/fixtures/" + name);
}

/// A test that loads CUDA code which knows nothing of Kerndock.
template <class Base>
class WithForeignCode : public Base {
 protected:
  // GCC 12's LeakSanitizer guesses where a loaded library's thread-local variables lie, and crashes
  // at the end of a program when it has guessed wrong.
  WithForeignCode() { this->add_asan_option("intercept_tls_get_addr=0"); }
};

using ProgramTest = WithForeignCode<CommandTest>;

class ProgramDeviceTest : public WithForeignCode<DeviceTest> {
 protected:
  /// Runs a program of fixtures/ as it is on a GPU, and under `exec` with these options on emu.
  Outcome run_foreign(const std::string& program, const std::string& argument,
                      std::vector<std::string> options = {}) const {
    if (!on_emu()) return run_program({foreign(program), argument});
    options.insert(options.begin(), "exec");
    options.insert(options.end(), {"--", foreign(program), argument});
    return kerndock(std::move(options));
  }
};

}  // namespace kerndock::test
