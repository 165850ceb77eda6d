#pragma once

#include "support/command.hpp"

namespace kerndock::test {

/// Returns the path of a program or library that is built from fixtures/.
inline std::string foreign(const std::string& name) {
  return built("tests/commands/programs/fixtures/" + name);
}

}  // namespace kerndock::test
