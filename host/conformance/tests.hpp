#pragma once

#include "engine/host.hpp"

namespace kerndock::conformance {

struct Verdict {
  std::vector<std::string> faults;
  std::string note;       // what was tried, or why something was not
  bool is_tested = true;  // false for an op whose kernels cannot run on this device
};

/// One of the tests of `kerndock validate`: "exports", "op" with one op's name, or "unloading" with
/// the ops to run before. It may crash or hang, so it belongs in a process of its own.
Verdict test_plugin(engine::Host& host, const std::filesystem::path& file, const std::string& test,
                    const std::vector<std::string>& ops);

}  // namespace kerndock::conformance
