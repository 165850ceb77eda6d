#include "commands/splitting/graphs.hpp"

namespace kerndock::test {
namespace {

using Graphs = GraphTest;

TEST_P(Graphs, ManySmallPassesAcrossPluginsAndKernelsCountEveryOne) {
  scratch.write("k.cu", "__global__ void bump(float* x) { x[threadIdx.x] += 2; }");
  const Outcome outcome =
      run_unfused(R"({"buffers": {"u": {"shape": [4, 8]}, "w": {"shape": [4, 8], "fill": 0.5}},
    "steps": [{"repeat": 1001, "swap": [["u", "v"], ["v", "w"]], "steps": [
      {"repeat": 3, "steps": [{"op": "vector.add_constant", "args": {"x": "u", "value": 1, "out": "u"}}]},
      {"module": "k.cu", "kernel": "bump", "args": ["u"], "launch": {"grid": 1, "block": 32}},
      {"op": "image.blur", "args": {"x": "u", "sigma": 0, "out": "v"}}]}],
    "checks": [{"buffer": "u", "equals": 5005, "rtol": 0}]})");
  ASSERT_THAT(outcome, passes());
  const nlohmann::json report = outcome.json();
  EXPECT_EQ(report["steps"][0]["runs"], 3003);
  EXPECT_EQ(report["steps"][2]["runs"], 1001);
  EXPECT_TRUE(report["steps"][0].at("ms").is_null());
  EXPECT_GT(report["ms"], 0);
}

TEST_P(Graphs, AConditionIsStillTestedAfterEveryPass) {
  const Outcome outcome = run_unfused(R"({"buffers": {"u": {"shape": 4}}, "steps": [
    {"repeat": 500, "while": "u[0] < 203", "swap": [["u", "v"]], "steps": [
      {"repeat": 4, "steps": [{"op": "vector.add_constant", "args": {"x": "u", "value": 0.25, "out": "u"}}]},
      {"op": "core.copy", "args": {"x": "u", "out": "v"}}]}], "checks": [{"buffer": "u", "equals": 203}]})");
  ASSERT_THAT(outcome, passes());
  EXPECT_EQ(outcome.json()["steps"][1]["runs"], 203);
  EXPECT_EQ(ways_of(outcome), "gg");
}

TEST_P(Graphs, AStepThatUsesTheIndexRunsPlainlyAroundAnInnerRepeat) {
  const Outcome outcome = run_unfused(
      R"({"buffers": {"u": {"shape": 4}}, "steps": [{"repeat": 10, "index": "t", "steps": [
    {"op": "vector.add_constant", "args": {"x": "u", "value": "t", "out": "u"}},
    {"repeat": 50, "steps": [{"op": "vector.add_constant", "args": {"x": "u", "value": 1, "out": "u"}}]}]}],
    "checks": [{"buffer": "u", "equals": 545}]})");
  ASSERT_THAT(outcome, passes());
  EXPECT_EQ(ways_of(outcome), "pg");
}

TEST_P(Graphs, AnOpThatCannotBeRecordedRunsPlainlyBetweenGraphsWhateverItDeclares) {
  for (const char* op : {"waits.honest", "waits.mistaken"}) {
    Json job = Json::parse(R"({"buffers": {"u": {"shape": 4}},
      "steps": [{"repeat": 101, "swap": [["u", "v"]], "steps": []}],
      "checks": [{"buffer": "u", "equals": 1010, "rtol": 0}]})");
    Json& body = job["steps"][0]["steps"];
    append(body, 4, adding("u"));
    append(body, 1, applying(op, "u", "v"));
    append(body, 5, adding("v"));
    const Outcome outcome = run_unfused(job.dump());
    ASSERT_THAT(outcome, passes());
    EXPECT_EQ(ways_of(outcome), "ggggpggggg") << op;
    const Json report = outcome.json();
    for (const Json& step : report["steps"]) EXPECT_EQ(step["runs"], 101);
  }
}

TEST_P(Graphs, AStretchIsReplayedBesideABufferThatChangesItsShapeInEveryPass) {
  const Outcome outcome = run_unfused(R"-({"buffers": {"u": {"shape": 4},
      "x": {"shape": 60}, "mask": {"dtype": "uint8", "shape": 60, "fill": "i"}},
    "steps": [{"repeat": 50, "steps": [
      {"repeat": 4, "steps": [{"op": "vector.add_constant", "args": {"x": "u", "value": 1, "out": "u"}}]},
      {"op": "vector.add", "args": {"a": "mask", "b": "mask", "out": "mask"}},
      {"op": "reduce.select", "args": {"x": "x", "mask": "mask", "out": "some"}},
      {"repeat": 4, "steps": [{"op": "vector.add_constant", "args": {"x": "u", "value": "size(some)", "out": "u"}}]}]}],
    "checks": [{"buffer": "u", "equals": "50 * 4 + 4 * (59 + 59 + 58 + 56 + 52 + 45 + 30)", "rtol": 0}]})-");
  ASSERT_THAT(outcome, passes());
  EXPECT_EQ(ways_of(outcome), "ggpg");
}

TEST_P(Graphs, ASlowStartDoesNotKeepSmallStepsOutOfGraphs) {
  scratch.write("k.cu", R"(
    __device__ long long nanoseconds() {
      long long now;
      asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
      return now;
    }
    __global__ void dawdle(float* x, float until) {
      if (++*x > until) return;
      for (const long long start = nanoseconds(); nanoseconds() - start < 11000000;) {}
    })");
  for (const auto& [until, way] : {std::pair{5, "g"}, {300, "p"}}) {
    Json job = Json::parse(R"({"buffers": {"u": {"shape": 1}}, "steps": [{"repeat": 300, "steps": [
      {"module": "k.cu", "kernel": "dawdle", "args": ["u", "until"], "launch": {"grid": 1, "block": 1}}]}],
      "checks": [{"buffer": "u", "equals": 300, "rtol": 0}]})");
    job["vars"]["until"] = until;
    const Outcome outcome = run_unfused(job.dump());
    ASSERT_THAT(outcome, passes());
    EXPECT_EQ(ways_of(outcome), way) << until;
  }
}

TEST_P(Graphs, AFewPassesKeepTheirTimes) {
  const Outcome outcome =
      run_unfused(R"({"buffers": {"u": {"shape": 4}}, "steps": [{"repeat": 20, "steps": [
    {"op": "vector.add_constant", "args": {"x": "u", "value": 1, "out": "u"}}]}]})");
  EXPECT_EQ(ways_of(outcome), "p");
}

// vector has machine code, whose kernels start before the one ahead has ended. waits has only PTX
// that cannot wait for that, and the copy and the module know nothing of it.
TEST_P(Graphs, EachStepSeesAllOfTheLastOnesResultWhetherOrNotItStartsEarly) {
  scratch.write("k.cu", R"(__global__ void flip(const float* x, float* out, int n) {
    const int i = blockIdx.x * 256 + threadIdx.x;
    if (i < n) out[i] = x[n - 1 - i]; })");
  Json job = Json::parse(R"-({"vars": {"n": 0, "passes": 0},
    "buffers": {"u": {"shape": "n", "fill": "i"}, "v": {"shape": "n"}},
    "steps": [{"repeat": "passes", "steps": [
      {"op": "vector.add_constant", "args": {"x": "u", "value": 1, "out": "v"}, "launch": {"grid": 2}},
      {"op": "vector.add_constant", "args": {"x": "v", "value": 1, "out": "v"}, "launch": {"block": 96}},
      {"op": "waits.never", "args": {"x": "v", "out": "u"}},
      {"op": "vector.add_constant", "args": {"x": "u", "value": 1, "out": "u"}},
      {"module": "k.cu", "kernel": "flip", "args": ["u", "v", "n"], "launch": {"grid": "ceil_div(n, 256)", "block": 256}},
      {"op": "vector.add_constant", "args": {"x": "v", "value": 1, "out": "v"}},
      {"op": "core.copy", "args": {"x": "v", "out": "u"}},
      {"op": "vector.add_constant", "args": {"x": "u", "value": 1, "out": "u"}}]}],
    "checks": [{"buffer": "u", "equals": "i + 6 * passes", "rtol": 0}]})-");
  job["vars"]["passes"] = on_emu() ? 40 : 2000;
  for (const int count : {1023, on_emu() ? 7 : 100'003}) {
    job["vars"]["n"] = count;
    const Outcome outcome = run_unfused(job.dump());
    ASSERT_THAT(outcome, passes());
    EXPECT_EQ(ways_of(outcome), "gggggggg");
  }
}

TEST_P(Graphs, AFaultInAGraphNamesTheStepsThatWereUnderWay) {
  scratch.write("k.cu", "__global__ void check(float* x) { if (*x == 150) x[1LL << 33] = 1; }");
  const Outcome outcome =
      run_unfused(R"({"buffers": {"u": {"shape": 1}}, "steps": [{"repeat": 200, "steps": [
    {"op": "vector.add_constant", "args": {"x": "u", "value": 1, "out": "u"}},
    {"module": "k.cu", "kernel": "check", "args": ["u"], "launch": {"grid": 1, "block": 1}}]}]})");
  EXPECT_THAT(outcome,
              is_refused(4, "steps[0].steps[1] (check in k.cu): ", "a sanitized run tells which"));
}

TEST_P(Graphs, ValidateFindsThatAnOpIsNotCapturableAsDeclared) {
  EXPECT_THAT(
      faults_in(kerndock({"validate", "waits", "--json", "--device", device()})),
      testing::ElementsAre(testing::Pair("waits.mistaken", mentions("cannot be recorded"))));
}

KERNDOCK_ON_EVERY_DEVICE(Graphs);

}  // namespace
}  // namespace kerndock::test
