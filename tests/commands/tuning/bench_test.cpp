#include "tuning_test.hpp"

namespace kerndock::test {
namespace {

using Bench = TuningTest;

TEST_P(Bench, EachStepHasItsTimesRatesAndBuild) {
  write_job(R"({"op": "vector.saxpy", "args": {"alpha": 1, "x": "x", "y": "x", "out": "y"}}, )" +
            std::string(geared));
  const Json result = passing("bench");
  EXPECT_EQ(result["device"]["kind"], device());
  EXPECT_NE(result["device"]["driver"], "");
  const Json& saxpy = result["runs"][0]["steps"][0];
  EXPECT_EQ(saxpy["bytes"], 3 * 256 * 4);
  EXPECT_EQ(saxpy["flops"], 2 * 256);
  for (const Json& timing : {saxpy["cold"], saxpy["warm"]}) {
    EXPECT_LE(timing["low"], timing["ms"]);
    EXPECT_LE(timing["ms"], timing["high"]);
    EXPECT_GE(timing["samples"], 3);
    EXPECT_DOUBLE_EQ(timing["gb_per_s"], 3072 / timing["ms"].get<double>() / 1e6);
    EXPECT_DOUBLE_EQ(timing["gflop_per_s"], 512 / timing["ms"].get<double>() / 1e6);
    EXPECT_EQ(timing["share"].is_null(), on_emu());
  }
  const Json& own = result["runs"][0]["steps"][1];
  EXPECT_TRUE(own.at("flops").is_null());
  install_knobs(2);
  const Json rebuilt = passing("bench")["runs"][0]["steps"];
  EXPECT_EQ(rebuilt[0]["build"], saxpy["build"]);
  EXPECT_NE(rebuilt[1]["build"], own["build"]);
}

TEST_P(Bench, AFillOnlyWrites) {
  write_job(R"({"op": "core.fill", "args": {"x": "x", "value": 1}})");
  EXPECT_EQ(passing("bench")["runs"][0]["steps"][0]["bytes"], 256 * 4);
}

TEST_P(Bench, ATimeOnEmuIsCalledACpus) {
  write_job(geared);
  const Outcome outcome = kerndock({"bench", "job.json", "--device", device()});
  EXPECT_THAT(outcome, passes("knobs.geared", "cold", "warm", "GB/s"));
  EXPECT_EQ(outcome.out.find("a CPU's times") != std::string::npos, on_emu());
}

TEST_P(Bench, InPlaceInputsAreRestoredSoTheChecksHold) {
  scratch.write("more.cu", "__global__ void more(float* x) { x[threadIdx.x] += 10; }");
  write_job(
      R"({"repeat": 2, "steps": [{"op": "vector.add_constant", "args": {"x": "x", "value": 1, "out": "x"}}]},
    {"module": "more.cu", "kernel": "more", "args": ["x"], "launch": {"grid": 1, "block": "n"},
     "flops": "n", "bytes": "8 * n"})",
      R"("checks": [{"buffer": "x", "equals": "i + 12"}], "outputs": {"x": "x.npy"})");
  const Json run = passing("bench")["runs"][0];
  EXPECT_EQ(run["checks"][0]["passed"], true);
  EXPECT_EQ(run["steps"].size(), 2);
  EXPECT_EQ(run["steps"][1]["flops"], 256);
  EXPECT_EQ(run["steps"][1]["bytes"], 2048);
  EXPECT_FALSE(std::filesystem::exists(scratch.path() / "x.npy"));
}

TEST_P(Bench, OpsWithScratchAndBoundedOutputsAreTimed) {
  scratch.write("job.json", R"({"buffers": {"x": {"shape": [100], "fill": "i"},
                                            "odd": {"dtype": "bool", "shape": [100], "fill": "i % 2"}},
    "steps": [{"op": "reduce.select", "args": {"x": "x", "mask": "odd", "out": "kept"}},
              {"op": "reduce.sum", "args": {"x": "kept", "out": "total"}}],
    "checks": [{"buffer": "total", "equals": 2500}]})");
  EXPECT_EQ(passing("bench")["runs"][0]["steps"].size(), 2);
}

TEST_P(Bench, AWrongResultFails) {
  write_job(geared, R"("checks": [{"buffer": "y", "equals": "i"}])");
  const Outcome outcome = on_job("bench");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_EQ(outcome.json()["status"], "failed");
}

TEST_P(Bench, ASweepGivesARunForEachValueAndSurvivesABadOne) {
  write_job(
      R"({"op": "vector.add", "args": {"a": "x", "b": "x", "out": "y"}, "name": "<script>"})");
  const Outcome outcome =
      on_job("bench", {"--sweep", "n=10,-1,20", "--out", "old.json", "--html", "page.html"});
  EXPECT_THAT(outcome, is_refused(2, "job.json n=-1"));
  const Json runs = outcome.json()["runs"];
  ASSERT_EQ(runs.size(), 2);
  EXPECT_EQ(runs[1]["set"]["n"], "20");
  EXPECT_EQ(runs[1]["steps"][0]["bytes"], 240);
  EXPECT_THAT(read("page.html"), testing::AllOf(testing::HasSubstr("&#60;script&#62;"),
                                                testing::Not(testing::HasSubstr("<script>"))));
  EXPECT_EQ(kerndock({"compare", "old.json", "old.json", "--json"}).json()["steps"].size(), 2);
}

TEST_P(Bench, WhatCannotBeDoneIsRefusedFirst) {
  write_job(R"({"op": "knobs.loud", "args": {"x": "x", "out": "y"}})");
  const Outcome outcome = on_job("bench", {"--out", "job.json/result.json"});
  EXPECT_THAT(outcome, is_refused(2, "result.json"));
  EXPECT_THAT(outcome.err, testing::Not(testing::HasSubstr("loud runs")));
  EXPECT_THAT(kerndock({"bench", "job.json", "--device", device() + "," + device()}),
              is_refused(2, "one device"));
}

KERNDOCK_ON_EVERY_DEVICE(Bench);

}  // namespace
}  // namespace kerndock::test
