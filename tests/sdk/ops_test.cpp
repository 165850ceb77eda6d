#include <numeric>

#include "fixture_test.hpp"

namespace kerndock::test {
namespace {

using nlohmann::json;
using testing::ElementsAre;
using testing::IsEmpty;

using SdkOp = FixtureTest;
KERNDOCK_ON_EVERY_DEVICE(SdkOp);

TEST_P(SdkOp, RunsTheFunctionForItsInputsDtypeAndRefusesOthers) {
  const Outcome outcome = run_job(R"({"buffers": {"x": {"dtype": "${t}", "values": [7, 200]}},
    "steps": [{"op": "sdk_features.halve", "args": {"x": "x", "out": "y"}}],
    "outputs": {"y": "${t}.raw"}})",
                                  {"--sweep", "t=float32,int32,uint8,float64"});
  EXPECT_THAT(outcome, is_refused(2, "steps[0].args.x", "float64", "one of float32, int32, uint8"));
  EXPECT_THAT(elements_in<float>(read("float32.raw")), ElementsAre(3.5, 100));
  EXPECT_THAT(elements_in<int32_t>(read("int32.raw")), ElementsAre(3, 100));
  EXPECT_THAT(elements_in<uint8_t>(read("uint8.raw")), ElementsAre(3, 100));
}

std::string weigh(const std::string& offset, const std::string& weights = "[0.5, 2, 0.25]") {
  return R"({"outputs": {"y": "y.raw"},
    "buffers": {"x": {"dtype": "uint8", "values": [2, 200, 4]},
                "w": {"dtype": "float64", "values": )" +
         weights + R"(}},
    "steps": [{"op": "sdk_features.weigh", "args": {"x": "x", "weights": "w", "out": "y")" +
         offset + "}}]}";
}

TEST_P(SdkOp, TransformsMixedDtypesWithADeviceLambdaAndADefault) {
  ASSERT_THAT(run_job(weigh("")), passes());
  EXPECT_THAT(elements_in<float>(read("y.raw")), ElementsAre(1.5, 400.5, 1.5));
  EXPECT_THAT(run_job(weigh("", "[1, 2]")), is_refused(2, "steps[0]", "as many elements"));
}

TEST_P(SdkOp, TakesBothEndsOfAParametersRangeAndNothingBeyond) {
  const auto with = [&](const std::string& offsets) {
    return run_job(weigh(R"(, "offset": "k")"), {"--sweep", "k=" + offsets});
  };
  ASSERT_THAT(with("0.7,-1"), passes());
  EXPECT_THAT(elements_in<float>(read("y.raw")), ElementsAre(0, 399, 0));
  EXPECT_THAT(with("0.75,-1.25,nan"),
              is_refused(2, "steps[0].args.offset", "from -1 to 0.7", "0.75 is out of range",
                         "-1.25 is out of range", "nan is out of range"));
}

TEST_P(SdkOp, ReadsAndWritesAnInOutTensor) {
  ASSERT_THAT(run_steps(R"({"op": "sdk_features.iota", "args": {"count": 4, "out": "k"}},
                           {"op": "sdk_features.accumulate", "args": {"total": "x", "x": "k"}})"),
              passes());
  EXPECT_THAT(result(), ElementsAre(5, 2, 9, 6));
}

TEST_P(SdkOp, GetsScratchMemoryAndGivesItBackAfterEachRun) {
  const std::string job = R"({"buffers": {"x": {"dtype": "int32", "shape": [1000], "fill": "i"}},
    "steps": [{"repeat": 9, "steps": [{"op": "sdk_features.reverse", "args": {"x": "x", "out": "x"}}]}],
    "outputs": {"x": "result.raw"}})";
  ASSERT_THAT(run_job(job, {"--memory-limit", "8000"}), passes());
  std::vector<int32_t> reversed(1000);
  std::iota(reversed.rbegin(), reversed.rend(), 0);
  EXPECT_EQ(result(), reversed);
  EXPECT_THAT(run_job(job, {"--memory-limit", "7999"}), is_refused(4, "out of memory", "scratch"));
}

TEST_P(SdkOp, KeepsOneStateAcrossStepsAndJobsAndDestroysItAtTheEnd) {
  const Outcome outcome = run_job(R"({"buffers": {"n": {"dtype": "int32", "shape": [1]}},
    "steps": [{"repeat": 3, "steps": [{"op": "sdk_features.count_calls", "args": {"out": "n"}}]},
              {"op": "sdk_features.count_calls", "args": {"out": "n"}}],
    "vars": {"run": 0}, "outputs": {"n": "${run}.raw"}})",
                                  {"--sweep", "run=1,2"});
  ASSERT_THAT(outcome, passes());
  EXPECT_EQ(outcome.err, "counter created\ncounter destroyed at 8 with status 0\n");
  EXPECT_THAT(elements_in<int32_t>(read("1.raw")), ElementsAre(4));
}

TEST_P(SdkOp, RefusesAStepInItsPlanBeforeAnyDeviceWork) {
  EXPECT_THAT(
      run_job(R"({"buffers": {"a": {"dtype": "int32", "shape": [13]}},
                          "steps": [{"op": "sdk_features.reverse", "args": {"x": "a", "out": "b"}}]})",
              {"--device", "cuda:99"}),
      is_refused(2, "steps[0]: sdk_features.reverse: thirteen is unlucky", "x is int32[13]"));
}

TEST_P(SdkOp, FailsItsStepByThrowingAndIsNotRunForEmptyOutputs) {
  const std::string job = R"({"buffers": {"a": {"dtype": "int32", "shape": ["n"]}},
                              "steps": [{"op": "sdk_features.give_up", "args": {"out": "a"}}]})";
  EXPECT_THAT(run_job(job, {"--set", "n=1"}), is_refused(4, "steps[0]", "give_up", "out of ideas"));
  EXPECT_THAT(run_job(job, {"--set", "n=0"}), passes());
}

TEST_P(SdkOp, ShapesItsOutputFromADefaultOrAComputedParameter) {
  ASSERT_THAT(run_steps(R"({"op": "sdk_features.iota", "args": {"first": 4, "out": "a"}},
                           {"op": "sdk_features.iota", "args": {"count": "a[1]", "out": "b"}})",
                        "b", R"({"buffer": "b", "values": [0, 1, 2, 3, 4]})"),
              passes());
  EXPECT_THAT(result(), ElementsAre(0, 1, 2, 3, 4));
}

TEST_P(SdkOp, ShapesItsOutputAnewInEachPassOfARepeat) {
  ASSERT_THAT(run_steps(R"({"repeat": 5, "index": "t", "steps": [
                             {"op": "sdk_features.iota", "args": {"count": "t // 2", "out": "a"}}]})",
                        "a", R"({"buffer": "a", "values": [0, 1]})"),
              passes());
  EXPECT_THAT(result(), ElementsAre(0, 1));
}

TEST_P(SdkOp, LaunchesAsItPrefersUnlessTheJobChooses) {
  const std::string step = R"({"op": "sdk_features.report_launch", "args": {"out": "seen"})";
  ASSERT_THAT(run_steps(step + "}", "seen"), passes());
  EXPECT_THAT(result(), ElementsAre(2, 1, 1, 3, 1, 1, 16));
  ASSERT_THAT(
      run_steps(step + R"(, "launch": {"grid": [4, 3, 2], "block": [5, "x[2]"], "shared": 512}})",
                "seen"),
      passes());
  EXPECT_THAT(result(), ElementsAre(4, 3, 2, 5, 7, 1, 512));
}

TEST_P(SdkOp, KeepsAThreadForEachItemUnderAJobsSmallerGrid) {
  ASSERT_THAT(run_steps(R"({"op": "sdk_features.iota", "args": {"count": 5, "first": 1, "out": "a"},
                            "launch": {"grid": 1, "block": 2}})",
                        "a"),
              passes(R"(does not use the launch's "grid")"));
  EXPECT_THAT(result(), ElementsAre(1, 2, 3, 4, 5));
}

TEST_P(SdkOp, CoversEachElementOnceInTwoDimensions) {
  const auto job = [](const std::string& launch) {
    return R"({"buffers": {"x": {"dtype": "int32", "shape": ["rows", 35]}},
      "outputs": {"x": "result.raw"},
      "steps": [{"op": "sdk_features.coordinates", "args": {"x": "x"}, "launch": )" +
           launch + "}]}";
  };
  std::vector<int32_t> want(19 * 35);
  for (int index = 0; index < std::ssize(want); ++index)
    want[index] = index / 35 * 1000 + index % 35;
  for (const char* launch : {"{}", R"({"block": [3, 2, 2]})"}) {
    ASSERT_THAT(run_job(job(launch), {"--set", "rows=19"}), passes());
    EXPECT_EQ(result(), want) << launch;
  }
  EXPECT_THAT(run_job(job(R"({"block": 32})"), {"--set", "rows=65536"}),
              is_refused(2, "steps[0]", "65535", "use a larger block"));
}

TEST_P(SdkOp, FailsACheckWhereItDisagreesWithItsReference) {
  EXPECT_THAT(run_steps(R"({"op": "sdk_features.disagree", "args": {"out": "x"}})", "x",
                        R"({"buffer": "x", "reference": true})"),
              exits_with(1, {"3 of 4 elements differ", "is 4 and should be 1"}));
}

TEST_P(SdkOp, NeedsAReferenceOnlyIfACheckedBufferComesFromIt) {
  const std::string steps = R"({"op": "sdk_features.halve", "args": {"x": "x", "out": "half"}},
                               {"op": "core.copy", "args": {"x": "half", "out": "after"}},
                               {"op": "core.copy", "args": {"x": "x", "out": "beside"}})";
  EXPECT_THAT(run_steps(steps, "x", R"({"buffer": "beside", "reference": true})"), passes());
  EXPECT_THAT(run_steps(steps, "x", R"({"buffer": "after", "reference": true})"),
              is_refused(2, "checks[0].reference", "sdk_features.halve", "has no reference"));
}

TEST_P(SdkOp, ThatNeedsAGpuHasItsReferenceStandInOnEmuAndTheReportSaysSo) {
  const Outcome outcome = run_steps(R"({"op": "sdk_features.needs_gpu", "args": {"out": "x"}})");
  ASSERT_THAT(outcome, passes());
  EXPECT_EQ(result(), on_emu() ? std::vector({1, 1, 1, 1}) : std::vector({1, 2, 3, 4}));
  EXPECT_EQ(outcome.json()["steps"][0].value("ran", ""), on_emu() ? "reference" : "");
  const std::string text = kerndock({"run", "job.json", "--device", device()}).out;
  EXPECT_EQ(text.find("as its host reference") != text.npos, on_emu()) << text;
}

TEST_P(SdkOp, ThatNeedsAGpuAndHasNoReferenceIsRefusedOnEmu) {
  EXPECT_THAT(run_steps(R"({"op": "sdk_features.needs_gpu_alone", "args": {"out": "x"}})"),
              on_emu() ? is_refused(4, "steps[0]", "needs a GPU") : passes());
}

class BoundedOutput : public FixtureTest {
 protected:
  static std::string above(const std::string& limit, const std::string& out = "kept") {
    return R"({"op": "sdk_features.above", "args": {"x": "x", "limit": ")" + limit +
           R"(", "out": ")" + out + "\"}}";
  }
};
KERNDOCK_ON_EVERY_DEVICE(BoundedOutput);

TEST_P(BoundedOutput, IsCheckedWrittenAndReportedAtItsRealExtent) {
  const Outcome outcome = run_steps(above("4"), "kept", R"(
    {"buffer": "kept", "values": [5, 7]}, {"buffer": "kept", "equals": "5 + 2 * i"},
    {"buffer": "kept", "reference": true})");
  ASSERT_THAT(outcome, passes());
  EXPECT_THAT(result(), ElementsAre(5, 7));
  EXPECT_EQ(outcome.json()["buffers"]["kept"]["shape"], json({2}));
}

TEST_P(BoundedOutput, FailsACheckThatExpectsAnotherExtent) {
  EXPECT_THAT(run_steps(above("4"), "kept", R"({"buffer": "kept", "values": [5, 7, 0, 0]})"),
              exits_with(1, {"it has 2 elements, and should have 4"}));
}

TEST_P(BoundedOutput, ShapesTheStepsAfterItEvenIfItIsEmpty) {
  const std::string add =
      R"(, {"op": "vector.add", "args": {"a": "kept", "b": "kept", "out": "y"}})";
  ASSERT_THAT(run_steps(above("2") + add, "y"), passes());
  EXPECT_THAT(result(), ElementsAre(10, 14, 6));
  ASSERT_THAT(run_steps(above("9") + add, "y"), passes());
  EXPECT_THAT(result(), IsEmpty());
}

TEST_P(BoundedOutput, MeetsAnotherInputOnlyIfItComesOutAsLong) {
  const std::string add = R"(, {"op": "sdk_features.iota", "args": {"count": 2, "out": "two"}},
    {"op": "vector.add", "args": {"a": "kept", "b": "two", "out": "y"}})";
  ASSERT_THAT(run_steps(above("4") + add, "y"), passes());
  EXPECT_THAT(result(), ElementsAre(5, 8));
  EXPECT_THAT(run_steps(above("2") + add, "y"), is_refused(2, "steps[2].args.b", "[2]", "[3]"));
}

TEST_P(BoundedOutput, GivesItsRealSizeToLaterParameters) {
  ASSERT_THAT(run_steps(above("4") + R"j(, {"op": "sdk_features.iota",
                          "args": {"count": "size(kept)", "first": "size(kept)", "out": "y"}})j",
                        "y", R"({"buffer": "y", "values": [2, 3]})"),
              passes());
  EXPECT_THAT(result(), ElementsAre(2, 3));
}

TEST_P(BoundedOutput, ShrinksPassByPassInARepeat) {
  const Outcome outcome = run_steps(R"j({"repeat": 9, "index": "t", "while": "size(x) > 1",
                                        "swap": [["x", "kept"]], "steps": [)j" +
                                        above("2 * t") + "]}",
                                    "x", R"({"buffer": "x", "values": [7]})");
  ASSERT_THAT(outcome, passes());
  EXPECT_THAT(result(), ElementsAre(7));
  EXPECT_EQ(outcome.json()["steps"][0]["runs"], 4);
}

TEST_P(BoundedOutput, GrowsAgainInARepeat) {
  ASSERT_THAT(run_steps(R"({"repeat": 3, "index": "t", "steps": [)" + above("6 - 2 * t") + R"(,
                          {"op": "sdk_features.reverse", "args": {"x": "kept", "out": "y"}}]})",
                        "y"),
              passes());
  EXPECT_THAT(result(), ElementsAre(3, 7, 5));
}

TEST_P(BoundedOutput, MayNotClaimMoreThanWasPlanned) {
  EXPECT_THAT(
      run_steps(R"({"op": "sdk_features.claim", "args": {"x": "x", "extent": 5, "out": "y"}})"),
      is_refused(4, "steps[0]", "the extent 5", "at most 4"));
}

using SdkTemplate = CommandTest;

TEST_F(SdkTemplate, IsACompletePluginInThirtyLines) {
  const std::string source = read(source_folder() / "sdk/templates/cuda/example.cu");
  EXPECT_THAT(source, mentions("<<<", "KERNDOCK_PLUGIN"));
  EXPECT_LE(std::ranges::count(source, '\n'), 30);
}

}  // namespace
}  // namespace kerndock::test
