#include "support/bytes.hpp"
#include "support/command.hpp"

namespace kerndock::test {
namespace {

using nlohmann::json;
using testing::ElementsAre;

class JobSteps : public DeviceTest {
 protected:
  /// Runs steps on x = [1, 2, 3] and y = [10, 20, 30], which are int32.
  Outcome run_steps(const std::string& steps, std::vector<std::string> more = {}) const {
    return run_job(R"({"vars": {"k": 4},
      "buffers": {"x": {"dtype": "int32", "values": [1, 2, 3]},
                  "y": {"dtype": "int32", "values": [10, 20, 30]}},
      "outputs": {"x": "x.raw", "y": "y.raw"}, "steps": [)" +
                       steps + "]}",
                   std::move(more));
  }

  std::vector<int32_t> result(const std::string& buffer) const {
    return elements_in<int32_t>(take(buffer + ".raw"));
  }
};
KERNDOCK_ON_EVERY_DEVICE(JobSteps);

TEST_P(JobSteps, FillAndCopyEveryDtype) {
  const Outcome outcome = run_job(
      R"({"buffers": {"a": {"dtype": "${t}", "shape": [37], "fill": "i % 2"}},
          "steps": [{"op": "core.copy", "args": {"x": "a", "out": "b"}},
                    {"op": "core.fill", "args": {"x": "a", "value": 1}}],
          "checks": [{"buffer": "a", "reference": true}, {"buffer": "b", "reference": true}],
          "outputs": {"a": "${t}-filled.raw", "b": "${t}-copied.raw"}})",
      {"--sweep",
       "t=bool,int8,int16,int32,int64,uint8,uint16,uint32,uint64,float16,bfloat16,float32,float64,"
       "complex64,complex128"});
  ASSERT_THAT(outcome, passes());
  ASSERT_EQ(outcome.lines().size(), 15U);
  for (const json& report : outcome.lines()) {
    const std::string dtype = report["set"]["t"];
    std::vector<double> filled;
    std::vector<double> copied;
    for (int index = 0; index < 37; ++index) {
      filled.push_back(1);
      copied.push_back(index % 2);
      if (!dtype.starts_with("complex")) continue;
      filled.push_back(0);
      copied.push_back(0);
    }
    EXPECT_EQ(numbers_in(read(dtype + "-filled.raw"), dtype), filled) << dtype;
    EXPECT_EQ(numbers_in(read(dtype + "-copied.raw"), dtype), copied) << dtype;
  }
}

TEST_P(JobSteps, FillWithAComplexNumberWholeOrInTwoParts) {
  ASSERT_THAT(run_job(R"j({
    "buffers": {"a": {"dtype": "complex64", "shape": [2]}, "b": {"dtype": "complex128", "shape": [1]}},
    "steps": [{"op": "core.fill", "args": {"x": "b", "value": 0.1, "imag": -2}},
              {"op": "core.fill", "args": {"x": "a", "value": "b[0] * 10j"}}],
    "outputs": {"a": "a.raw", "b": "b.raw"}})j"),
              passes());
  EXPECT_THAT(elements_in<double>(read("b.raw")), ElementsAre(0.1, -2));
  EXPECT_THAT(elements_in<float>(read("a.raw")), ElementsAre(20, 1, 20, 1));
}

TEST_P(JobSteps, KeepAll64BitsOfAParameter) {
  ASSERT_THAT(run_job(R"({
    "buffers": {"a": {"dtype": "int64", "shape": [1]},
                "b": {"dtype": "uint64", "shape": [1], "fill": "undefined"}},
    "steps": [{"op": "core.fill", "args": {"x": "a", "value": "-2**62 - 1"}},
              {"op": "core.fill", "args": {"x": "b", "value": 18446744073709551614}}],
    "outputs": {"a": "a.raw", "b": "b.raw"}})"),
              passes());
  EXPECT_THAT(elements_in<int64_t>(read("a.raw")), ElementsAre(-4611686018427387905));
  EXPECT_THAT(elements_in<uint64_t>(read("b.raw")), ElementsAre(UINT64_MAX - 1));
}

TEST_P(JobSteps, RunInOrderAndMakeTheBuffersThatTheyName) {
  ASSERT_THAT(run_steps(R"(
    {"op": "vector.add", "args": {"a": "x", "b": "y", "out": "sum"}},
    {"op": "core.fill", "args": {"x": "x", "value": "k + 1"}},
    {"op": "vector.saxpy", "args": {"alpha": 2, "x": "sum", "y": "x", "out": "y"}})"),
              passes());
  EXPECT_THAT(result("y"), ElementsAre(27, 49, 71));
}

TEST_P(JobSteps, WorkInPlace) {
  ASSERT_THAT(run_steps(R"({"op": "vector.add", "args": {"a": "x", "b": "x", "out": "x"}},
                           {"op": "core.copy", "args": {"x": "y", "out": "y"}})"),
              passes());
  EXPECT_THAT(result("x"), ElementsAre(2, 4, 6));
  EXPECT_THAT(result("y"), ElementsAre(10, 20, 30));
}

TEST_P(JobSteps, MayGiveABufferThatTheyMadeAnotherTypeAndSize) {
  ASSERT_THAT(run_job(R"({
    "buffers": {"few": {"dtype": "uint8", "values": [1]},
                "many": {"dtype": "int32", "shape": [999], "fill": 5}},
    "steps": [{"op": "core.copy", "args": {"x": "few", "out": "t"}},
              {"op": "core.copy", "args": {"x": "many", "out": "t"}}],
    "outputs": {"t": "t.raw"}})"),
              passes());
  EXPECT_EQ(result("t"), std::vector(999, 5));
}

TEST_P(JobSteps, WarnOfALaunchKeyThatTheOpDoesNotUse) {
  EXPECT_THAT(run_steps(R"({"op": "vector.add", "args": {"a": "x", "b": "y", "out": "y"},
                            "launch": {"grid": 1, "block": "8 * k", "shared": 64}})"),
              passes(R"(steps[0] (vector.add): the op does not use the launch's "shared")"));
  EXPECT_THAT(result("y"), ElementsAre(11, 22, 33));
}

TEST_P(JobSteps, TakeParametersFromWhatEarlierStepsComputed) {
  ASSERT_THAT(run_steps(R"j(
    {"op": "vector.add", "args": {"a": "x", "b": "y", "out": "sum"}},
    {"op": "vector.add_constant", "args": {"x": "x", "value": "sum[-1] + size(sum)", "out": "x"},
     "launch": {"block": "sum[0]"}},
    {"op": "core.fill", "args": {"x": "y", "value": "x[0] - initial(x)[0]"}})j"),
              passes());
  EXPECT_THAT(result("x"), ElementsAre(37, 38, 39));
  EXPECT_THAT(result("y"), ElementsAre(36, 36, 36));
}

TEST_P(JobSteps, WorkOutAVarAnewWhereverItIsUsed) {
  ASSERT_THAT(run_job(R"({
    "vars": {"next": "x[0] + t"}, "buffers": {"x": {"dtype": "int32", "values": [1]}},
    "steps": [{"repeat": 4, "index": "t", "steps": [
      {"op": "vector.add_constant", "args": {"x": "x", "value": "next", "out": "x"}}]}],
    "outputs": {"x": "x.raw"}})"),
              passes());
  EXPECT_THAT(result("x"), ElementsAre(27));  // 1, 2, 5, 12, 27
}

TEST_P(JobSteps, RefuseAComputedParameterThatDoesNotFit) {
  EXPECT_THAT(run_steps(R"({"op": "vector.add", "args": {"a": "x", "b": "y", "out": "y"}},
                           {"op": "core.fill", "args": {"x": "x", "value": "y[0] / 2"}})"),
              is_refused(2, "steps[1].args.value", "5.5", "int32"));
}

TEST_P(JobSteps, RepeatAndAreReportedOnceWithTheirRuns) {
  const Outcome outcome = run_steps(R"({"repeat": "100 * k", "steps": [
    {"op": "vector.add", "name": "grow", "args": {"a": "x", "b": "y", "out": "x"}}]})");
  ASSERT_THAT(outcome, passes());
  EXPECT_THAT(result("x"), ElementsAre(4001, 8002, 12003));
  const json steps = outcome.json()["steps"];
  ASSERT_EQ(steps.size(), 1U);
  EXPECT_EQ(steps[0]["name"], "grow");
  EXPECT_EQ(steps[0]["runs"], 400);
}

TEST_P(JobSteps, LeaveTheNewestResultUnderTheInputsNameAfterASwap) {
  for (const int passes_made : {0, 1, 2, 5}) {
    ASSERT_THAT(run_steps(R"({"repeat": "k", "swap": [["x", "next"]], "steps": [
      {"op": "vector.add", "args": {"a": "x", "b": "x", "out": "next"}}]})",
                          {"--set", "k=" + std::to_string(passes_made)}),
                passes());
    EXPECT_THAT(result("x"), ElementsAre(1 << passes_made, 2 << passes_made, 3 << passes_made));
  }
}

TEST_P(JobSteps, SwapBuffersThatNoStepHasTouched) {
  ASSERT_THAT(run_steps(R"({"repeat": 3, "swap": [["x", "y"]], "steps": []},
                           {"op": "vector.add", "args": {"a": "x", "b": "x", "out": "x"}})"),
              passes());
  EXPECT_THAT(result("x"), ElementsAre(20, 40, 60));
  EXPECT_THAT(result("y"), ElementsAre(1, 2, 3));
}

TEST_P(JobSteps, SeeTheIndexOfEachRepeatAroundThem) {
  ASSERT_THAT(run_steps(R"({"repeat": 4, "index": "s", "steps": [
    {"repeat": "s", "index": "t", "steps": [
      {"op": "vector.add_constant", "args": {"x": "x", "value": "100 * s + t", "out": "x"}}]}]})"),
              passes());
  EXPECT_EQ(result("x")[0], 1 + 100 + (200 + 201) + (300 + 301 + 302));
}

TEST_P(JobSteps, RepeatAsOftenAsAnEarlierStepSays) {
  ASSERT_THAT(run_steps(R"({"op": "vector.add", "args": {"a": "x", "b": "x", "out": "n"}},
    {"repeat": "n[2]", "steps": [{"op": "vector.add", "args": {"a": "x", "b": "y", "out": "x"}}]})"),
              passes());
  EXPECT_THAT(result("x"), ElementsAre(61, 122, 183));
}

constexpr const char* doubling = R"({"repeat": "k", "while": "x[0] < 16", "swap": [["x", "y"]],
  "steps": [{"op": "vector.add", "args": {"a": "x", "b": "x", "out": "y"}}]})";

TEST_P(JobSteps, RepeatWhileTheConditionHoldsAfterTheSwap) {
  for (const char* cap : {"k=4", "k=1000"}) {
    ASSERT_THAT(run_steps(doubling, {"--set", cap}), passes());
    EXPECT_THAT(result("x"), ElementsAre(16, 32, 48));
  }
}

TEST_P(JobSteps, MakeOnePassBeforeTheConditionIsTested) {
  ASSERT_THAT(run_steps(R"({"repeat": 9, "while": false, "steps": [
    {"op": "vector.add", "args": {"a": "x", "b": "y", "out": "x"}}]})"),
              passes());
  EXPECT_THAT(result("x"), ElementsAre(11, 22, 33));
}

TEST_P(JobSteps, FailTheJobAtTheCapAndStillWriteItsOutputs) {
  const Outcome outcome = run_steps(doubling, {"--set", "k=3"});
  EXPECT_THAT(outcome,
              is_refused(1, "steps[0].while", "x[0] < 16", "cap of 3", R"(raise "repeat")"));
  EXPECT_EQ(outcome.json()["status"], "failed");
  EXPECT_THAT(result("x"), ElementsAre(8, 16, 24));
}

constexpr std::string_view chain = R"({
  "buffers": {"a": {"dtype": "uint8", "shape": ["2**20"], "fill": 3}},
  "steps": [{"op": "core.copy", "args": {"x": "a", "out": "b"}},
            {"op": "core.copy", "args": {"x": "b", "out": "c"}},
            {"op": "core.copy", "args": {"x": "c", "out": "d"}}],
  "checks": [{"buffer": "d", "equals": 3}]})";

TEST_P(JobSteps, HoldOnlyTheBuffersThatAreStillNeeded) {
  EXPECT_THAT(run_job(chain, {"--memory-limit", "2MiB"}), passes(R"("streamed":false)"));
}

TEST_P(JobSteps, StreamPastTheLimitUntilNotEvenARowFits) {
  const std::string job = R"({"buffers": {"picture": {"dtype": "uint8", "shape": [1024, 1024]}},
    "steps": [{"op": "image.sobel", "args": {"x": "picture", "out": "edges"}}]})";
  EXPECT_THAT(run_job(job, {"--memory-limit", "2097152"}), passes(R"("streamed":false)"));
  EXPECT_THAT(run_job(job, {"--memory-limit", "2097151"}), passes(R"("streamed":true)"));
  EXPECT_THAT(run_job(job, {"--memory-limit", "6143"}),
              is_refused(4, "steps[0] (image.sobel)", "out of memory", "6144 bytes"));
}

}  // namespace
}  // namespace kerndock::test
