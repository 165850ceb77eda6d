#include <fmt/format.h>

#include "support/command.hpp"

namespace kerndock::test {
namespace {

class StandIns : public DeviceTest {
 protected:
  StandIns() { environment["KERNDOCK_PLUGIN_PATH"] = built("tests/commands/verdicts"); }

  /// A job in which an op that needs a GPU makes y = [2, 4] from x = [1, 2], before `steps`.
  static std::string job(const std::string& steps, const std::string& checks) {
    return fmt::format(R"j({{"vars": {{"first": "y[0]", "want": 2}},
      "buffers": {{"x": {{"values": [1, 2]}}, "y": {{"shape": [2]}},
                   "u": {{"shape": [2]}}, "v": {{"shape": [2]}}}},
      "steps": [{{"op": "needs_gpu.twice", "args": {{"x": "x", "out": "y"}}}}{}{}],
      "checks": [{}]}})j",
                       steps.empty() ? "" : ", ", steps, checks);
  }

  static std::string copy(const std::string& from, const std::string& to) {
    return fmt::format(R"({{"op": "core.copy", "args": {{"x": "{}", "out": "{}"}}}})", from, to);
  }

  static std::string fill_u(const std::string& value) {
    return fmt::format(R"({{"op": "core.fill", "args": {{"x": "u", "value": "{}"}}}})", value);
  }

  static std::string equals(const std::string& buffer, const std::string& expression) {
    return fmt::format(R"({{"buffer": "{}", "equals": "{}"}})", buffer, expression);
  }

  int status_if_on_emu() const { return on_emu() ? 77 : 0; }
};

TEST_P(StandIns, MakeACheckUnverifiedThroughAnyChain) {
  scratch.write("k.cu", R"(__constant__ float kept[2];
    __device__ float noted[2];
    __global__ void nothing(float*) {}
    __global__ void note(const float* y, float* v) { noted[threadIdx.x] = v[0] = y[threadIdx.x]; }
    __global__ void recall_noted(float* u) { u[threadIdx.x] = noted[threadIdx.x]; }
    __global__ void recall(float* u) { u[threadIdx.x] = kept[threadIdx.x]; })");
  const std::string launch = R"("module": "k.cu", "launch": {"grid": 1, "block": 2})";
  for (const auto& [steps, check] : std::vector<std::pair<std::string, std::string>>{
           {"", R"({"buffer": "y", "values": [2, 4]})"},
           {"", R"({"buffer": "y", "reference": true})"},
           {"", equals("x", "y / 2")},
           {"", equals("x", "first / 2 + i")},
           {copy("y", "u") + "," + copy("x", "y"), equals("u", "2 * x")},
           {fill_u("first"), equals("u", "2")},
           {R"({"repeat": 1, "steps": [], "swap": [["y", "u"]]})", equals("u", "2 * x")},
           {fmt::format(R"({{"repeat": 2, "steps": [{}, {}]}})", copy("v", "u"), copy("y", "v")),
            equals("u", "2 * x")},
           {fmt::format(R"({{"repeat": "y[0]", "index": "t", "steps": [{}]}})", fill_u("t")),
            equals("u", "1")},
           {fmt::format(R"({{"repeat": "y[0] - 2", "steps": [{}]}})", fill_u("5")),
            equals("u", "0")},
           {fmt::format(R"({{"repeat": 9, "index": "t", "while": "t < y[1]", "steps": [{}]}})",
                        fill_u("t")),
            equals("u", "4")},
           {fmt::format(R"({{{0}, "kernel": "note", "args": ["y", "v"]}},
                           {{{0}, "kernel": "recall_noted", "args": ["u"]}})",
                        launch),
            equals("u", "2 * x")},
           {fmt::format(R"({{{0}, "kernel": "nothing", "args": ["v"], "symbols": {{"kept": "y"}}}},
                           {{{0}, "kernel": "recall", "args": ["u"]}})",
                        launch),
            equals("u", "2 * x")}}) {
    SCOPED_TRACE(steps + check);
    const Outcome outcome = run_job(job(steps, check));
    ASSERT_THAT(outcome, exits_with(status_if_on_emu()));
    EXPECT_EQ(outcome.json()["status"], on_emu() ? "unverified" : "passed");
    EXPECT_EQ(outcome.json()["checks"][0]["passed"], !on_emu());
    EXPECT_EQ(outcome.json()["checks"][0].value("unverified", false), on_emu());
  }
}

TEST_P(StandIns, LeaveACheckThatDoesNotDependOnThemAPass) {
  for (const auto& [steps, check] : std::vector<std::pair<std::string, std::string>>{
           {"", equals("x", "i + 1")},
           {"", equals("u", "initial(y)")},
           {"", equals("x", "size(y) - 1 + i")},
           {fill_u("size(y)"), equals("u", "2")},
           {copy("x", "y"), equals("y", "x")},
           {copy("x", "u") + "," + copy("y", "v"), equals("u", "x")},
           {fmt::format(R"({{"repeat": 0, "steps": [{}]}})", copy("y", "u")), equals("u", "0")}}) {
    EXPECT_THAT(run_job(job(steps, check)), passes()) << steps << check;
  }
}

TEST_P(StandIns, AreNamedInTheTextOfTheReport) {
  scratch.write("job.json", job("", equals("x", "i + 1") + "," + equals("y", "2 * x")));
  EXPECT_THAT(kerndock({"run", "job.json", "--device", device()}),
              on_emu() ? exits_with(77, {"passed, 2 elements", "\nunverified in",
                                         "unverified: it depends on steps[0] (needs_gpu.twice)"})
                       : passes("\npassed in"));
}

TEST_P(StandIns, AreOutrankedByAnyFailureInOneJobOrAmongSeveral) {
  EXPECT_THAT(run_job(job("", equals("y", "2 * x") + "," + equals("x", "0"))), exits_with(1));
  const std::string swept = job("", equals("y", "want * x"));
  EXPECT_THAT(run_job(swept, {"--sweep", "want=2,3"}), exits_with(1));
  EXPECT_THAT(run_job(swept, {"--sweep", "want=3,2"}), exits_with(1));
  scratch.write("empty.json", "{}");
  EXPECT_THAT(kerndock({"run", "job.json", "absent.json", "--device", device()}), exits_with(2));
  EXPECT_THAT(kerndock({"run", "empty.json", "job.json", "empty.json", "--device", device()}),
              exits_with(status_if_on_emu()));
}

TEST_P(StandIns, KeepAnUnverifiedRunFromReplacingItsInput) {
  for (const char* file : {"data/a.csv", "data/b.csv", "data/c.csv"}) scratch.write(file, "3\n");
  const Outcome outcome = run_job(R"({"buffers": {"x": {"file": "${f}", "dtype": "float32"}},
    "steps": [{"op": "needs_gpu.twice", "args": {"x": "x", "out": "y"}}],
    "checks": [{"buffer": "y", "equals": 6}], "outputs": {"y": "${f}"}})",
                                  {"--each", "f=data/*"});
  EXPECT_THAT(outcome, exits_with(status_if_on_emu()));
  EXPECT_EQ(outcome.lines().at(2)["exit_status"], status_if_on_emu());
  EXPECT_EQ(read("data/c.csv"), on_emu() ? "3\n" : "6\n");
}

TEST_P(StandIns, GiveTheirStatusToAServersReport) {
  scratch.write("job.json", job("", equals("y", "2 * x")));
  Process server = start({"serve", "--device", device()});
  server.write_line(R"({"job": "job.json"})");
  EXPECT_EQ(server.wait().json()["status"], on_emu() ? "unverified" : "passed");
}

TEST_P(StandIns, LeaveAnOpNotTestedByValidate) {
  const Outcome outcome = kerndock({"validate", "needs_gpu", "--device", device(), "--json"});
  ASSERT_THAT(outcome, exits_with(status_if_on_emu()));
  const nlohmann::json report = outcome.json();
  EXPECT_EQ(report["status"], on_emu() ? "unverified" : "passed");
  ASSERT_EQ(report["tests"].size(), 6U);
  for (const nlohmann::json& test : report["tests"]) {
    const bool needs_gpu = test["name"] == "needs_gpu.twice" || test["name"] == "needs_gpu.alone";
    EXPECT_EQ(test["tested"], !(needs_gpu && on_emu())) << test;
    EXPECT_EQ(test["passed"], test["tested"]) << test;
  }
}

KERNDOCK_ON_EVERY_DEVICE(StandIns);

using Summary = CommandTest;

TEST_F(Summary, OfAJobWithoutChecksSaysThatNothingWasChecked) {
  scratch.write("none.json", R"({"buffers": {"x": {"shape": [1]}}})");
  scratch.write("one.json",
                R"({"buffers": {"x": {"shape": [1]}}, "checks": [{"buffer": "x", "equals": 0}]})");
  EXPECT_THAT(kerndock({"run", "none.json", "--device", "emu"}), passes("nothing was checked"));
  EXPECT_THAT(kerndock({"run", "one.json", "--device", "emu"}).out,
              testing::AllOf(mentions("passed"), testing::Not(mentions("nothing was checked"))));
}

}  // namespace
}  // namespace kerndock::test
