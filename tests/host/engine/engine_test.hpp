#pragma once

#include "core/text.hpp"
#include "engine/host.hpp"
#include "support/copy_plugin.hpp"
#include "support/errors.hpp"
#include "support/scratch.hpp"

namespace kerndock::test {

/// A host on emu in the test's own process, with CopyPlugin linked in as "copy".
struct EngineTest : testing::Test {
  EngineTest() { host.plugins().add(std::make_shared<loader::Plugin>("copy", &plugin.table)); }

  /// A step that copies one buffer to another with the op "rows" or "whole".
  static std::string copy(std::string_view op, std::string_view from, std::string_view to) {
    return fmt::format(R"({{"op": "copy.{}", "args": {{"x": "{}", "out": "{}"}}}})", op, from, to);
  }

  static std::string repeat(int passes, const std::vector<std::string>& body) {
    return fmt::format(R"({{"repeat": {}, "steps": [{}]}})", passes, join(body, ","));
  }

  /// A job whose buffer "a" counts from 0 to 65,535, and which checks that each of `results` does.
  engine::RunRequest job(const std::vector<std::string>& steps,
                         const std::vector<std::string>& results) const {
    std::vector<std::string> checks;
    checks.reserve(results.size());
    for (const std::string& name : results) {
      checks.push_back(fmt::format(R"({{"buffer": "{}", "equals": "i"}})", name));
    }
    return {.file = scratch / "job.json",
            .text = fmt::format(
                R"({{"buffers": {{"a": {{"dtype": "float32", "shape": [65536], "fill": "i"}}}},
                     "steps": [{}], "checks": [{}]}})",
                join(steps, ","), join(checks, ","))};
  }

  results::Report run_and_pass(const engine::RunRequest& request) {
    results::Report report = host.run(request);
    EXPECT_EQ(report.exit_status(), 0) << (report.error ? report.error->what() : "a check failed");
    return report;
  }

  CopyPlugin plugin;
  Scratch scratch;
  engine::Host host{{.device = "emu", .scratch = scratch.path()}, Observer()};
};

}  // namespace kerndock::test
