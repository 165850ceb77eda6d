#pragma once

#include "commands/plugins/fixtures.hpp"

namespace kerndock::test {

class GraphTest : public PluginDeviceTest {
 protected:
  GraphTest() {
    // emu then records graphs too. Its small steps are far quicker than this, even when sanitized.
    environment["KERNDOCK_EMU_GRAPH_MS"] = "10";
    install("waits", "plugins/waits.so");
  }

  // These tests are about many small kernels, which fusion would make into one.
  Outcome run_unfused(std::string_view text, Words more = {}) const {
    more.insert(more.end(), {"--fuse", "never"});
    return run_job(text, more);
  }
  Process serve() const { return PluginDeviceTest::serve({"--fuse", "never"}); }

  /// Expects a job to have passed, and returns a letter for each of its steps: g if it ran in a
  /// graph, and p if it ran plainly, with a time of its own.
  static std::string ways_of(const Outcome& outcome) {
    EXPECT_THAT(outcome, passes());
    std::string ways;
    const Json report = outcome.json();
    for (const Json& step : report["steps"]) ways += step.at("ms").is_null() ? 'g' : 'p';
    return ways;
  }

  static Json adding(const std::string& buffer, const Json& value = 1) {
    return adding_step(buffer, value, buffer);
  }

  static Json applying(const std::string& op, const std::string& x, const std::string& out) {
    return op_step(op, {{"x", x}, {"out", out}});
  }

  static void append(Json& steps, size_t count, const Json& step) {
    for (size_t done = 0; done < count; ++done) steps.push_back(step);
  }
};

}  // namespace kerndock::test
