#pragma once

#include "engine/host.hpp"

namespace kerndock::conformance {

/// The result of one test of a plugin. The test found nothing wrong if `faults` is empty.
struct Verdict {
  std::vector<std::string> faults;
  /// What was tried, or why something was not.
  std::string note;
  /// This is false for an op whose kernels cannot run on this device.
  bool is_tested = true;
};

/// Runs one test of `kerndock validate`. `test` is "exports", "op" with one op's name in `ops`, or
/// "unloading" with the ops to run first. A test may crash or hang, so it belongs in a process of
/// its own.
Verdict test_plugin(engine::Host& host, const std::filesystem::path& file, const std::string& test,
                    const std::vector<std::string>& ops);

}  // namespace kerndock::conformance
