#include "commands/plugins/fixtures.hpp"

// The command under a caller that has left it unusual signal settings or standard streams.
namespace kerndock::test {
namespace {

using InheritedState = PluginTest;

TEST_F(InheritedState, ACrashIsNamedThoughTheCallerIgnoresItsChildren) {
  install("unruly");
  scratch.write("job.json", job_for("p.segfault").dump());
  EXPECT_THAT(run_program({"env", "--ignore-signal=CHLD", command_path().string(), "run",
                           "job.json", "--device", "emu"}),
              exits_with(4, {"segmentation fault"}));
}

TEST_F(InheritedState, AJobRunsWithStandardErrorClosed) {
  install("unruly");
  scratch.write("job.json", job_for("p.add").dump());
  const auto run_with = [&](const std::string& redirection) {
    return run_program({"sh", "-c", "exec \"$0\" run job.json --device emu --json " + redirection,
                        command_path().string()});
  };
  EXPECT_THAT(run_with("2>&-"), passes("passed"));
  EXPECT_THAT(run_with(">&-"), is_refused(2, "cannot write to standard output"));
}

}  // namespace
}  // namespace kerndock::test
