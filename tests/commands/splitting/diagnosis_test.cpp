#include "commands/splitting/ways.hpp"

namespace kerndock::test {
namespace {

class Diagnosis : public WayTest {
 protected:
  Diagnosis() {
    scratch.write("k.cu", R"(
      __global__ void all_but(int* x, int count, int first, int gap) {
        const int i = blockIdx.x * 64 + threadIdx.x;
        if (i < count && (first + i < gap || first + i > gap + 2)) x[i] = 1;
      }
      __global__ void idle(int* x) {}
      __global__ void fault_at(int* x, bool now) {
        for (const long long start = clock64(); now && clock64() - start < 20000000;) {}
        if (now) x[1LL << 33] = 1;
      })");
  }
};

// The halo ends a streamed stage, so the gap has to pass through the host.
TEST_P(Diagnosis, TheSanitizerFindsTheFirstElementOfAResultThatNoStepWrote) {
  if (device() != "emu") GTEST_SKIP() << "only emu tracks what has been written";
  const Outcome outcome = run_split(R"-({"vars": {"n": 3001}, "buffers": {
      "gappy": {"dtype": "int32", "shape": "n", "fill": "undefined"},
      "full": {"dtype": "int32", "shape": "n", "fill": "undefined"},
      "untouched": {"dtype": "int32", "shape": "n", "fill": "undefined"}},
    "steps": [{"module": "k.cu", "kernel": "all_but", "args": ["gappy", "size(gappy)", "first", 2345],
               "launch": {"grid": "ceil_div(size(gappy), 64)", "block": 64}, "split": {"rows": "gappy", "offset": "first"}},
              {"module": "k.cu", "kernel": "all_but", "args": ["full", "size(full)", "first", "n"],
               "launch": {"grid": "ceil_div(size(full), 64)", "block": 64}, "split": {"rows": "full", "offset": "first"}},
              {"module": "k.cu", "kernel": "idle", "args": ["gappy"], "launch": {"grid": 1, "block": 1},
               "split": {"rows": "gappy", "halo": 200}}],
    "outputs": {"gappy": "gappy.npy", "full": "full.npy", "untouched": "untouched.npy"}})-",
                                    "4KiB", {"--sanitize"});
  ASSERT_THAT(outcome, exits_with(1));
  const nlohmann::json report = outcome.json();
  EXPECT_EQ(report["streamed"], way().streamed);
  std::vector<std::string> messages;
  for (const nlohmann::json& finding : report["findings"]) messages.push_back(finding["message"]);
  EXPECT_THAT(messages, testing::ElementsAre(mentions("\"gappy\"[2345], which no step wrote"),
                                             mentions("\"untouched\"[0], which no step wrote")));
}

TEST_P(Diagnosis, AFaultThatShowsAfterItsStepIsNotPutDownToTheNext) {
  if (device() == "emu") GTEST_SKIP() << "on emu a fault shows at once";
  const Outcome outcome = run_split(
      R"({"buffers": {"x": {"dtype": "int32", "shape": 3001}, "y": {"shape": 7, "fill": "i"}},
    "steps": [{"repeat": 3, "index": "t", "steps": [
                {"module": "k.cu", "kernel": "fault_at", "args": ["x", "t == 2"],
                 "launch": {"grid": 1, "block": 1}, "split": {"rows": "x"}}]},
              {"op": "core.copy", "args": {"x": "y", "out": "z"}}]})",
      "4KiB");
  ASSERT_THAT(outcome, exits_with(4));
  const std::string message = outcome.json()["error"]["message"];
  EXPECT_THAT(message, mentions("steps[0].steps[0] (fault_at in k.cu): ", "illegal memory access"));
  EXPECT_THAT(message, testing::Not(mentions("core.copy")));
}

INSTANTIATE_TEST_SUITE_P(On, Diagnosis,
                         testing::Combine(testing::Values("emu", "cuda"),
                                          testing::Values(Way{.name = "whole"},
                                                          Way{.name = "three_devices",
                                                              .devices = 3},
                                                          Way{.name = "streamed", .streamed = true},
                                                          Way{.name = "two_ranks", .ranks = 2})),
                         WayTest::name_of);

}  // namespace
}  // namespace kerndock::test
