#pragma once

#include "commands/plugins/fixtures.hpp"

namespace kerndock::test {

inline Json eval_step(const std::string& expression, const std::string& out) {
  return {{"eval", expression}, {"out", out}};
}

/// Expects a job to have passed, and returns a letter for each of its steps: f if it was fused, and
/// - if it ran alone.
inline std::string fused_steps(const Outcome& outcome) {
  EXPECT_THAT(outcome, passes());
  std::string letters;
  const Json report = outcome.json();
  for (const Json& step : report["steps"]) letters += step.value("fused", false) ? 'f' : '-';
  return letters;
}

class FusionTest : public PluginDeviceTest {
 protected:
  FusionTest() {
    install("elements", "plugins/elements.so");
    install("plain_elements_1");
  }

  /// Returns a job with the int32 buffer x = i, whose buffer y must equal `expected`.
  static Json job_of(const std::vector<Json>& steps, const std::string& expected,
                     int64_t size = 1001) {
    return {{"buffers", {{"x", {{"dtype", "int32"}, {"shape", {size}}, {"fill", "i"}}}}},
            {"steps", steps},
            {"checks", {{{"buffer", "y"}, {"equals", expected}}}}};
  }

  Outcome run_fused(const Json& job, Words more = {}) const {
    more.insert(more.end(), {"--fuse", "always"});
    return run_job(job.dump(), more);
  }

  /// Expects the job to pass, with these of its steps fused.
  void expect_fused(const Json& job, const std::string& letters, const Words& more = {}) const {
    EXPECT_EQ(fused_steps(run_fused(job, more)), letters) << job;
  }
};

}  // namespace kerndock::test
