#include <csignal>

#include "tuning_test.hpp"

namespace kerndock::test {
namespace {

using testing::HasSubstr;
using TuneOps = TuningTest;

TEST_P(TuneOps, RunUsesTheStoredBestAndSaysSo) {
  write_job(geared, y_is_doubled);
  EXPECT_FALSE(passing("run")["steps"][0].contains("config"));

  const Json tuned = passing("tune");
  EXPECT_EQ(tuned["space"], 3);
  EXPECT_EQ(tuned["evaluated"], 3);
  EXPECT_EQ(tuned["best"]["config"], Json({{"waits", 0}}));
  EXPECT_EQ(tuned["steps"][0]["default"]["config"], Json({{"waits", 3000}}));

  const Json step = passing("run")["steps"][0];
  EXPECT_EQ(step["config"], Json({{"waits", 0}}));
  EXPECT_EQ(step["tuned"], true);
  EXPECT_THAT(kerndock({"run", "job.json", "--device", device()}), passes("tuned: waits=0"));
  EXPECT_EQ(passing("bench")["runs"][0]["steps"][0]["tuned"], true);
  EXPECT_EQ(passing("run", {"--untuned"})["steps"][0]["config"], Json({{"waits", 3000}}));
}

TEST_P(TuneOps, AResultHoldsForOneBuildAndServesItsOtherSizes) {
  write_job(geared, y_is_doubled);
  passing("tune");
  EXPECT_EQ(passing("run", {"--set", "n=100"})["steps"][0]["tuned"], true);
  install_knobs(2);
  EXPECT_EQ(passing("run")["steps"][0]["tuned"], false);
  install_knobs(1);
  EXPECT_EQ(passing("run")["steps"][0]["tuned"], true);
}

TEST_P(TuneOps, AResultHoldsForOneDevice) {
  if (!has_gpu()) GTEST_SKIP() << "there is only one kind of device";
  write_job(geared);
  passing("tune");
  const Outcome other =
      kerndock({"run", "job.json", "--json", "--device", on_emu() ? "cuda" : "emu"});
  EXPECT_EQ(other.json()["steps"][0]["tuned"], false);
}

TEST_P(TuneOps, ABadCandidateIsRecordedAndCostsOnlyItself) {
  write_job(R"({"op": "knobs.moody", "args": {"x": "x", "out": "y"},
                "tune": {"params": {"mood": [0, 1, 2, 3, 4, 5, 7]}}})",
            y_is_doubled);
  const Json tuned = passing("tune", {"--timeout", "3"});
  EXPECT_EQ(outcomes(tuned["steps"][0], "mood"), Json::parse(R"({"0": "correct", "1": "correctness",
    "2": "runtime", "3": "runtime", "4": "timeout", "5": "runtime", "7": "correct"})"));
  EXPECT_EQ(tuned["best"]["config"]["mood"], 7);
  EXPECT_THAT(tuned["steps"][0]["trials"][3]["message"], HasSubstr("not in the mood"));
}

TEST_P(TuneOps, WithoutChecksTheDefaultIsTheMeasureAlsoAfterACrash) {
  write_job(R"({"op": "knobs.moody", "args": {"x": "x", "out": "y"},
                "tune": {"params": {"mood": [0, 2, 1, 5, 7]}}})");
  EXPECT_EQ(outcomes(passing("tune")["steps"][0], "mood"), Json::parse(R"({"0": "correct",
    "2": "runtime", "1": "correctness", "5": "runtime", "7": "correct"})"));
}

TEST_P(TuneOps, ACandidateThatOverwritesAnInputDoesNotFailTheNext) {
  write_job(R"({"op": "knobs.moody", "args": {"x": "x", "out": "y"},
                "tune": {"params": {"mood": [0, 6, 7]}}})",
            y_is_doubled);
  EXPECT_EQ(outcomes(passing("tune")["steps"][0], "mood")["7"], "correct");
}

TEST_P(TuneOps, WhenNoCandidateIsRightNothingIsStored) {
  write_job(geared, R"("checks": [{"buffer": "y", "equals": "3 * i"}])");
  EXPECT_THAT(kerndock({"tune", "job.json", "--device", device()}),
              exits_with(1, {"3 gave a wrong result", "checks[0] on \"y\"", "none of them works"}));
  EXPECT_THAT(stored_files(".json"), testing::IsEmpty());
}

TEST_P(TuneOps, ACheckThatTheStepCannotAffectIsNoProof) {
  write_job(
      R"({"op": "knobs.moody", "args": {"x": "x", "out": "y"}, "tune": {"params": {"mood": [0, 1]}}})",
      R"("checks": [{"buffer": "x", "equals": "i"}])");
  EXPECT_EQ(outcomes(passing("tune")["steps"][0], "mood")["1"], "correctness");
}

TEST_P(TuneOps, TheBlockIsTunedWhereTheOpHeedsItAndTheJobLeavesItOpen) {
  write_job(R"({"op": "vector.add", "args": {"a": "x", "b": "x", "out": "y"}})", y_is_doubled);
  const Json tuned = passing("tune");
  EXPECT_EQ(tuned["space"], 10);
  EXPECT_EQ(tuned["steps"][0]["default"]["config"], Json({{"block", 256}}));
  EXPECT_EQ(passing("run")["steps"][0]["config"], tuned["best"]["config"]);

  write_job(
      R"({"op": "vector.add", "args": {"a": "x", "b": "x", "out": "y"}, "launch": {"block": 64}},
               {"op": "knobs.loud", "args": {"x": "x", "out": "z"}})");
  EXPECT_THAT(on_job("tune"), is_refused(2, "nothing to tune"));
  EXPECT_FALSE(passing("run")["steps"][0].contains("config"));
}

TEST_P(TuneOps, AnOpWithTwoAxesGetsBlocksOfTwo) {
  scratch.write("job.json", R"({"buffers": {"x": {"shape": [9, 20], "fill": "i"}},
    "steps": [{"op": "knobs.grid", "args": {"x": "x", "out": "y"}}]})");
  const Json step = passing("tune", {"--budget", "5"})["steps"][0];
  EXPECT_EQ(step["space"], 30);  // 6 x 6, without the 6 that pass 1,024 threads
  EXPECT_EQ(step["evaluated"], 5);
  EXPECT_EQ(step["trials"][0]["config"], Json({{"block_x", 32}, {"block_y", 8}}));
}

TEST_P(TuneOps, EveryTilingOfTheMatrixProductIsRight) {
  for (const char* shapes :
       {R"("k": 16, "type": {"text": "float32"})", R"("k": 7, "type": {"text": "float32"})",
        R"("k": 16, "type": {"text": "float64"})"}) {
    scratch.write("job.json", fmt::format(R"({{"vars": {{{}}},
      "buffers": {{"a": {{"dtype": "${{type}}", "shape": [130, "k"], "fill": "i % 7"}},
                   "b": {{"dtype": "${{type}}", "shape": ["k", 132], "fill": "i % 5"}}}},
      "steps": [{{"op": "matrix.multiply", "args": {{"a": "a", "b": "b", "out": "c"}}}}],
      "checks": [{{"buffer": "c", "reference": true}}]}})",
                                          shapes));
    const Json found = outcomes(passing("tune")["steps"][0], "tiling");
    EXPECT_THAT(found, testing::AllOf(testing::SizeIs(6), testing::Each("correct"))) << shapes;
  }
}

TEST_P(TuneOps, EarlierStepsRunOnceAndInPlaceBuffersAreRestored) {
  write_job(R"({"op": "knobs.loud", "args": {"x": "x", "out": "y"}},
               {"op": "vector.add_constant", "args": {"x": "y", "value": 1, "out": "y"},
                "tune": {"params": {"B": [32, 64, 128]}}, "launch": {"block": "B"}})",
            R"("checks": [{"buffer": "y", "equals": "2 * i + 1"}])");
  const Outcome outcome = on_job("tune", {"--step", "steps[1]"});
  EXPECT_THAT(outcomes(outcome.json()["steps"][0], "B"),
              testing::AllOf(testing::SizeIs(3), testing::Each("correct")));
  EXPECT_THAT(outcome.err, HasSubstr("loud runs"));
  EXPECT_EQ(outcome.err.find("loud runs"), outcome.err.rfind("loud runs"));
}

TEST_P(TuneOps, AStepInARepeatIsVerifiedAfterAllItsPasses) {
  write_job(R"({"repeat": 3, "swap": [["x", "y"]],
                "steps": [{"op": "knobs.geared", "args": {"x": "x", "out": "y"}}]})",
            R"("checks": [{"buffer": "x", "equals": "8 * i"}])");
  EXPECT_THAT(outcomes(passing("tune")["steps"][0], "waits"),
              testing::AllOf(testing::SizeIs(3), testing::Each("correct")));
  EXPECT_EQ(passing("run")["steps"][0]["tuned"], true);
}

TEST_P(TuneOps, SeveralStepsAreTunedInTurnAndEqualOnesOnce) {
  write_job(fmt::format(
      R"({0}, {0}, {{"op": "vector.add", "args": {{"a": "y", "b": "y", "out": "z"}}}})", geared));
  const Json tuned = passing("tune");
  EXPECT_EQ(tuned["steps"].size(), 2);
  EXPECT_EQ(tuned["space"], 13);
  EXPECT_EQ(tuned["best"]["config"]["steps[0].waits"], 0);
  const Json steps = passing("run")["steps"];
  EXPECT_EQ(steps.size(), 3);
  for (const Json& step : steps) EXPECT_EQ(step["tuned"], true);
  EXPECT_THAT(on_job("tune", {"--t4", "t4.json"}), is_refused(2, "--step 'steps[0]'"));
  EXPECT_THAT(on_job("tune", {"--step", "vector.ad"}),
              is_refused(2, "did you mean \"vector.add\""));
}

TEST_P(TuneOps, AKilledRunResumes) {
  write_job(R"({"op": "knobs.moody", "args": {"x": "x", "out": "y"},
                "tune": {"params": {"mood": [0, 3, 4, 7]}}})",
            y_is_doubled);
  {
    Process killed =
        start({"tune", "job.json", "--device", device(), "--timeout", "3", "--log-level", "debug"});
    ASSERT_TRUE(
        eventually([&] { return killed.errors().find("not in the mood") != std::string::npos; }));
    killed.send_signal(SIGKILL);
  }
  EXPECT_THAT(stored_files(".json"), testing::IsEmpty());
  const Outcome resumed = on_job("tune", {"--timeout", "3"});
  EXPECT_THAT(resumed, passes("resuming"));
  EXPECT_GE(resumed.json()["steps"][0]["resumed"], 2);
  EXPECT_EQ(resumed.json()["evaluated"], 4);
  EXPECT_EQ(resumed.json()["best"]["config"]["mood"], 7);
  EXPECT_THAT(stored_files(".trials"), testing::IsEmpty());
}

TEST_P(TuneOps, TunersThatRaceLeaveOneWholeResult) {
  write_job(geared, y_is_doubled);
  const std::vector<std::string> words{"tune", "job.json", "--device", device()};
  Process first = start(words);
  Process second = start(words);
  Process third = start(words);
  for (Process* tuner : {&first, &second, &third}) EXPECT_THAT(tuner->wait(), passes("waits=0"));
  EXPECT_THAT(stored_files(".json"), testing::SizeIs(1));
  EXPECT_EQ(passing("run")["steps"][0]["tuned"], true);
}

TEST_P(TuneOps, ASmallBudgetDoesNotReplaceABetterResult) {
  write_job(geared);
  passing("tune");
  const Json again = passing("tune", {"--budget", "1"});
  EXPECT_EQ(again["evaluated"], 1);
  EXPECT_EQ(again["best"]["config"]["waits"], 0);
}

TEST_P(TuneOps, AResultThatCannotBeUsedIsAWarningAndTheDefaultRuns) {
  write_job(geared, y_is_doubled);
  const std::string file = passing("tune")["steps"][0]["file"];
  for (const auto& [text, cause] :
       {std::pair{R"({"version": 1, "conf)", "damaged"},
        {R"({"version": 2})", "later version"},
        {R"({"version": 1, "ms": 1, "config": {"waits": 5}})", "cannot be 5"}}) {
    scratch.write(file, text);
    const Outcome outcome = on_job("run");
    EXPECT_THAT(outcome, passes(cause));
    EXPECT_EQ(outcome.json()["steps"][0]["config"]["waits"], 3000);
  }
}

TEST_P(TuneOps, ACacheThatCannotBeWrittenIsRefusedBeforeAnyWork) {
  write_job(geared);
  scratch.write("cache", "a file");
  EXPECT_THAT(on_job("tune"), is_refused(2, "could not be stored", "KERNDOCK_CACHE_DIR"));
}

TEST_P(TuneOps, ValidateTriesEachValueOfATunable) {
  EXPECT_THAT(kerndock({"validate", "knobs", "--device", device()}),
              exits_with(1, {"mood=1: out differs from the default's"}));
}

TEST_P(TuneOps, PluginsListsAnOpsTunables) {
  EXPECT_THAT(kerndock({"plugins", "knobs"}), passes("tunable 3000 0 6000; idle passes"));
}

KERNDOCK_ON_EVERY_DEVICE(TuneOps);

}  // namespace
}  // namespace kerndock::test
