#include "commands/splitting/ways.hpp"

namespace kerndock::test {
namespace {

class SplitVerdicts : public WayTest {
 protected:
  SplitVerdicts() {
    environment["KERNDOCK_PLUGIN_PATH"] = built("tests/commands/verdicts");
    scratch.write("x.bin", zeros);
  }

  const std::string zeros = std::string(400'000, '\0');
};

TEST_P(SplitVerdicts, AnUnverifiedJobKeepsItsInput) {
  const Outcome outcome = run_split(R"({
    "buffers": {"x": {"file": "x.bin", "dtype": "float32"}},
    "steps": [{"op": "core.fill", "args": {"x": "x", "value": 3}},
              {"op": "needs_gpu.twice", "args": {"x": "x", "out": "y"}}],
    "checks": [{"buffer": "y", "equals": 6}], "outputs": {"y": "x.bin"}})",
                                    "200kB");
  EXPECT_THAT(outcome, exits_with(77, {R"("status":"unverified")"}));
  EXPECT_TRUE(read("x.bin") == zeros);
}

TEST_P(SplitVerdicts, AFindingInTheLastPartAloneKeepsTheInput) {
  scratch.write("k.cu", R"(__global__ void race_at_end(float* x, long first, long rows) {
    if (threadIdx.x == 0 || first + rows == 100000) x[0] = threadIdx.x + 1; })");
  const Outcome outcome = run_split(R"j({
    "buffers": {"x": {"file": "x.bin", "dtype": "float32"}},
    "steps": [{"module": "k.cu", "kernel": "race_at_end", "args": ["x", "first", "size(x)"],
               "launch": {"grid": 1, "block": 64},
               "split": {"rows": ["x"], "offset": "first"}}],
    "outputs": {"x": "x.bin"}})j",
                                    "200kB", {"--sanitize"});
  EXPECT_THAT(outcome, exits_with(1, {"race", "x.bin is left as it was"}));
  EXPECT_TRUE(read("x.bin") == zeros);
}

// Only emu has stand-ins, and finds races.
INSTANTIATE_TEST_SUITE_P(On, SplitVerdicts,
                         testing::Combine(testing::Values("emu"),
                                          testing::Values(Way{.name = "streamed", .streamed = true},
                                                          Way{.name = "two_devices", .devices = 2},
                                                          Way{.name = "two_ranks", .ranks = 2})),
                         WayTest::name_of);

}  // namespace
}  // namespace kerndock::test
