#include <fmt/core.h>

#include "support/command.hpp"

namespace kerndock::test {
namespace {

class Each : public DeviceTest {
 protected:
  Each() {
    scratch.write("jobs/k.cu", R"(__global__ void twice(unsigned char* x) {
      while (*static_cast<volatile unsigned char*>(x) == 'H') {}
      x[*x == 'F' ? 1LL << 40 : 0] *= 2; })");
    for (int file = 10; file < 40; ++file)
      scratch.write(fmt::format("in/é {}.bin", file), std::string(1, static_cast<char>(file)));
  }

  Outcome run_each(std::string_view output, std::vector<std::string> more = {}) const {
    scratch.write(
        "jobs/job.json",
        fmt::format(R"({{"buffers": {{"x": {{"file": "${{f}}", "dtype": "uint8", "shape": 1}}}},
      "steps": [{{"module": "k.cu", "kernel": "twice", "args": ["x"], "launch": {{"grid": 1, "block": 1}}}}],
      "outputs": {{"x": "{}"}}}})",
                    output));
    more.insert(more.begin(),
                {"run", "jobs/job.json", "--json", "--device", device(), "--each", "f=in/*.bin"});
    return kerndock(more);
  }

  std::string doubled(int file) const { return std::string(1, static_cast<char>(2 * file)); }
};

TEST_P(Each, EveryFileIsRunOnceAndReportedInOrder) {
  const Outcome outcome = run_each("${f}");
  ASSERT_THAT(outcome, passes());
  ASSERT_EQ(outcome.lines().size(), 30U);
  for (int file = 10; file < 40; ++file) {
    EXPECT_EQ(outcome.lines()[file - 10]["set"]["f_stem"], fmt::format("é {}", file));
    EXPECT_EQ(read(fmt::format("in/é {}.bin", file)), doubled(file));
  }
}

TEST_P(Each, AFileThatIsBadFaultsOrHangsCostsOnlyItself) {
  scratch.write("in/é 15.bin", "too long");
  scratch.write("in/é 20.bin", "F");
  scratch.write("in/é 30.bin", "H");
  // A dry run compiles the kernel, so that the timeout need not allow for that.
  ASSERT_THAT(run_each("out/${f_stem}.bin", {"--dry-run"}), exits_with(2));
  const Outcome outcome = run_each("out/${f_stem}.bin", {"--timeout", "3"});
  ASSERT_THAT(outcome, exits_with(4, {"timed out"}));
  ASSERT_EQ(outcome.lines().size(), 30U);
  for (int file = 10; file < 40; ++file) {
    const int status = file == 15 ? 2 : file == 20 || file == 30 ? 4 : 0;
    const std::string output = fmt::format("jobs/out/é {}.bin", file);
    EXPECT_EQ(outcome.lines()[file - 10]["exit_status"], status) << file;
    EXPECT_EQ(exists(scratch / output) ? read(output) : "", status == 0 ? doubled(file) : "");
  }
}

TEST_P(Each, CollidingOutputsAreRefusedBeforeAnyIsWritten) {
  EXPECT_THAT(run_each("same.bin"),
              is_refused(2, "é 10.bin", "é 11.bin", "both write", "${f_stem}"));
  EXPECT_FALSE(exists(scratch / "jobs/same.bin"));
  scratch.write("in/é 10 new.bin", "x");
  EXPECT_THAT(run_each("../in/${f_stem} new.bin"), is_refused(2, "another run reads"));
}

TEST_P(Each, APatternThatMatchesNothingIsRefused) {
  std::filesystem::remove_all(scratch / "in");
  EXPECT_THAT(run_each("${f}"), is_refused(2, "in/*.bin", "no file matches"));
}

KERNDOCK_ON_EVERY_DEVICE(Each);

}  // namespace
}  // namespace kerndock::test
