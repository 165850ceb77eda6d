#pragma once

#include "support/bytes.hpp"
#include "support/command.hpp"

namespace kerndock::test {

/// Runs the plugins that are built from fixtures/.
class FixtureTest : public DeviceTest {
 protected:
  FixtureTest() { environment["KERNDOCK_PLUGIN_PATH"] = (build_folder() / "tests/sdk").string(); }

  /// Runs steps on x = [5, 1, 7, 3], which is int32, and writes the buffer `result`.
  Outcome run_steps(const std::string& steps, const std::string& result = "x",
                    const std::string& checks = "") const {
    return run_job(R"({"buffers": {"x": {"dtype": "int32", "values": [5, 1, 7, 3]}}, "steps": [)" +
                   steps + R"(], "checks": [)" + checks + R"(], "outputs": {")" + result +
                   R"(": "result.raw"}})");
  }

  std::vector<int32_t> result() const { return elements_in<int32_t>(read("result.raw")); }
};

}  // namespace kerndock::test
