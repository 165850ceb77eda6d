// Which steps are fused, and what a fused job keeps of an unfused one.

#include "commands/fusion/fusion_test.hpp"

namespace kerndock::test {
namespace {

using Fusing = FusionTest;
KERNDOCK_ON_EVERY_DEVICE(Fusing);

Json repeat_of(const Json& count, const std::vector<Json>& steps) {
  return {{"repeat", count}, {"steps", steps}};
}

TEST_P(Fusing, JoinsOpsOfSeveralPluginsAndEvals) {
  Json job = job_of({adding_step("x", 2, "a"), op_step("p.add", {{"x", "a"}, {"out", "b"}}),
                     eval_step("b * a", "y")},
                    "(i + 3) * (i + 2)");
  job["checks"].push_back({{"buffer", "y"}, {"reference", true}});
  expect_fused(job, "fff");
  EXPECT_EQ(fused_steps(run_job(job.dump(), {"--fuse", "never"})), "---");
  EXPECT_THAT(run_job(job.dump(), {"--fuse", "sometimes"}), is_refused(2, "--fuse", "always"));
}

TEST_P(Fusing, AllocatesNoIntermediate) {
  const std::vector steps{adding_step("x", 1, "a"), adding_step("a", 1, "b"),
                          op_step("vector.add", {{"a", "a"}, {"b", "b"}, {"out", "y"}})};
  const Json job = job_of(steps, "2 * i + 3", 250'000);
  const Words room_for_two{"--memory-limit", "2100000"};
  const Outcome fused = run_fused(job, room_for_two);
  EXPECT_THAT(fused, passes());
  EXPECT_EQ(fused.json().at("streamed"), false);
  EXPECT_EQ(fused.json()["buffers"]["b"]["shape"], Json({250'000}));
  const Outcome apart = run_job(job.dump(), {"--fuse", "never", room_for_two[0], room_for_two[1]});
  EXPECT_THAT(apart, passes());
  EXPECT_EQ(apart.json().at("streamed"), true);
}

TEST_P(Fusing, StoresWhatAnythingElseReads) {
  const Json sum = op_step("reduce.sum", {{"x", "a"}, {"out", "total"}});
  Json job = job_of({adding_step("x", 1, "a"), adding_step("a", 1, "b"), adding_step("b", 1, "c"),
                     adding_step("c", 1, "d"), sum, adding_step("d", "b[0]", "y")},
                    "i + 6");
  job["checks"].push_back({{"buffer", "total"}, {"values", {1001 * 501}}});
  job["checks"].push_back({{"buffer", "x"}, {"equals", "c - 3"}});
  expect_fused(job, "ffff--");
}

TEST_P(Fusing, StoresWhatTheNextPassOrASwapOrAConditionReads) {
  Json job = job_of({repeat_of(5, {op_step("vector.add", {{"a", "x"}, {"b", "x"}, {"out", "y"}}),
                                   adding_step("x", 1, "x"), adding_step("y", 0, "unused")})},
                    "2 * (i + 4)");
  expect_fused(job, "fff");

  job["steps"][0] = repeat_of(3, {adding_step("x", 1, "t"), adding_step("t", 1, "y")});
  job["steps"][0]["swap"] = Json::array({Json::array({"x", "t"})});
  job["checks"][0]["equals"] = "i + 4";
  expect_fused(job, "ff");

  job["steps"][0] = repeat_of(
      100, {adding_step("x", 1, "x"), adding_step("x", 0, "t"), adding_step("t", 0, "y")});
  job["steps"][0]["while"] = "t[0] < 4";
  expect_fused(job, "fff");
}

TEST_P(Fusing, TakesNewValuesInEveryPassAndGoesIntoGraphs) {
  environment["KERNDOCK_EMU_GRAPH_MS"] = "10";
  Json job =
      job_of({adding_step("x", 0, "y"),
              repeat_of(300, {adding_step("y", 1, "t"), eval_step("t + 6 // (x * 0 + 3)", "y")})},
             "i + 900");
  const Outcome outcome = run_fused(job, {"--trace", "trace.json"});
  EXPECT_THAT(outcome, passes());
  EXPECT_EQ(fused_steps(outcome), "-ff");
  EXPECT_EQ(outcome.json()["steps"][2]["runs"], 300);
  EXPECT_THAT(read("trace.json"), testing::HasSubstr("\"repeat\"")) << "no graph was replayed";

  job["steps"][1]["index"] = "k";
  job["steps"][1]["steps"][0]["args"]["value"] = "k";
  job["checks"][0]["equals"] = "i + 600 + 299 * 150";
  expect_fused(job, "-ff");
}

TEST_P(Fusing, AutoLeavesATinyJobAloneAndFusesALongOne) {
  const std::vector steps{adding_step("x", 1, "t"), adding_step("t", 1, "y")};
  EXPECT_EQ(fused_steps(run_job(job_of(steps, "i + 2").dump())), "--");
  EXPECT_EQ(fused_steps(run_job(job_of({repeat_of(2000, steps)}, "i + 2", 8).dump())), "ff");
}

TEST_P(Fusing, StopsWhereOneKernelCouldNotDoTheWork) {
  const Json first = adding_step("x", 1, "t");
  expect_fused(job_of({first, eval_step("t[size(t) - 1 - i] + 0 * t", "y")}, "1001 - i"), "--");
  expect_fused(job_of({eval_step("x + x[0]", "y"), adding_step("x", 5, "x")}, "i"), "--");
  expect_fused(job_of({first, adding_step("t", "t[1]", "y")}, "i + 3"), "--");

  Json launched = adding_step("t", 1, "y");
  launched["launch"] = {{"block", 64}};
  expect_fused(job_of({first, launched}, "i + 2"), "--");
  expect_fused(job_of({first, adding_step("t", 1, "y")}, "i + 2"), "--", {"--sanitize"});
}

TEST_P(Fusing, FollowsTheSizeThatAFilterGives) {
  const Json filter = op_step("reduce.select", {{"x", "x"}, {"mask", "odd"}, {"out", "s"}});
  Json job = job_of(
      {eval_step("x % 2 == 1", "odd"), filter, adding_step("s", 1, "t"), eval_step("t * 2", "y")},
      "4 * i + 4");
  expect_fused(job, "--ff");
  // Planning takes s to be as large as x.
  job["steps"].push_back(adding_step("x", 1, "z"));
  job["checks"].push_back({{"buffer", "z"}, {"equals", "i + 1"}});
  expect_fused(job, "-----");
}

TEST_P(Fusing, SplitsAVeryLongRunIntoSeveralKernels) {
  std::vector steps{adding_step("x", 0, "y")};
  steps.resize(1200, adding_step("y", 1, "y"));
  expect_fused(job_of(steps, "i + 1199", 50), std::string(1200, 'f'));
}

TEST_P(Fusing, AnOpThatDoesMoreThanComputeRunsAlone) {
  const auto around = [](const std::string& op) {
    return std::vector{op_step("elements.set_variable", {{"x", "x"}, {"value", 100}}),
                       adding_step("x", -1, "a"), adding_step("a", 1, "b"),
                       op_step(op, {{"x", "b"}, {"out", "c"}}), adding_step("c", 1, "y")};
  };
  expect_fused(job_of(around("elements.add_variable"), "i + 101"), "-ff--");
  EXPECT_THAT(
      run_fused(job_of(around("elements.add_variable"), "i + 101"), {"--log-level", "debug"}),
      passes("cannot be fused: it uses the variable offset_on_device"));
  EXPECT_THAT(run_fused(job_of(around("elements.positive"), "i + 1")),
              exits_with(4, {"steps[3] (elements.positive): "}));
}

TEST_P(Fusing, AnOpMayReadPartsOfItsElements) {
  Json job = job_of(
      {eval_step("int(x) * 0x100000001", "a"), op_step("elements.byte", {{"x", "a"}, {"out", "y"}}),
       op_step("elements.turn", {{"x", "z"}, {"out", "turned"}})},
      "i % 256");
  job["buffers"]["z"] = {{"dtype", "complex64"}, {"shape", {1001}}, {"fill", "i + 2j"}};
  job["checks"].push_back({{"buffer", "turned"}, {"equals", "z * 1j"}});
  expect_fused(job, "fff");
}

TEST_P(Fusing, FollowsAReload) {
  Process server = serve({"--fuse", "always"});
  const std::vector steps{op_step("p.add", {{"x", "x"}, {"out", "t"}}), adding_step("t", 10, "y")};
  for (const int edition : {1, 2, 1}) {
    install("plain_elements_" + std::to_string(edition));
    const Outcome outcome =
        ask(server, {{"job", job_of(steps, fmt::format("i + {}", 10 + edition))}});
    EXPECT_THAT(outcome, passes());
    EXPECT_EQ(fused_steps(outcome), "ff");
  }
}

TEST_P(Fusing, BenchShowsTheStepsApartAndFused) {
  scratch.write("job.json",
                job_of({adding_step("x", 1, "t"), adding_step("t", 1, "y")}, "i + 2").dump());
  const Outcome outcome = kerndock({"bench", "job.json", "--json", "--device", device()});
  ASSERT_THAT(outcome, passes());
  const Json run = outcome.json()["runs"][0];
  EXPECT_EQ(run["steps"].size(), 2);
  ASSERT_EQ(run["fused"].size(), 1);
  EXPECT_EQ(run["fused"][0]["steps"], Json({"steps[0]", "steps[1]"}));
  EXPECT_EQ(run["fused"][0]["bytes"], 2 * 4 * 1001);
}

using ElementOps = FusionTest;
KERNDOCK_ON_EVERY_DEVICE(ElementOps);

TEST_P(ElementOps, InPlainCGetAKernelAndAReference) {
  Json job = job_of(
      {op_step("p.accumulate", {{"total", "y"}, {"x", "x"}, {"weight", -2}, {"sign", "sign"}})},
      "10 - 2 * i");
  job["buffers"]["y"] = {{"dtype", "int32"}, {"shape", {1001}}, {"fill", 10}};
  job["checks"].push_back({{"buffer", "sign"}, {"equals", "(i < 5) - (i > 5)"}});
  job["checks"].push_back({{"buffer", "sign"}, {"reference", true}});
  job["checks"].push_back({{"buffer", "y"}, {"reference", true}});
  EXPECT_THAT(run_job(job.dump(), {"--sanitize"}), passes());
  EXPECT_THAT(kerndock({"plugins", "p"}), passes("elementwise, fuses"));
}

TEST_P(ElementOps, AFunctionThatCannotServeIsRefusedWithTheCause) {
  EXPECT_THAT(run_op("p.peek"), exits_with(3, {"reaches outside the element of parameter 2"}));
  EXPECT_THAT(run_op("p.mismatched"), exits_with(3, {"has 4 parameters", "each of 2 arguments"}));
  EXPECT_THAT(run_op("p.missing"), exits_with(3, {"no element function", "nowhere"}));
}

TEST_P(ElementOps, APlanThatMakesAnOutputLongerThanTheInputIsRefused) {
  Json job = job_of({op_step("p.longer", {{"x", "x"}, {"out", "y"}})}, "");
  const auto is_the_plugins_fault = exits_with(3, {"p.longer is elementwise", "[1002]", "[1001]"});
  job["checks"] = Json::array();
  EXPECT_THAT(run_job(job.dump()), is_the_plugins_fault);
  job["checks"] = {{{"buffer", "y"}, {"reference", true}}};
  EXPECT_THAT(run_job(job.dump()), is_the_plugins_fault);
}

TEST_P(ElementOps, WithoutInputsNeedOutputsOfOneSize) {
  Json job = job_of({op_step("p.pair", {{"one", "x"}, {"two", "y"}})}, "2");
  job["buffers"]["y"] = {{"dtype", "int32"}, {"shape", {1001}}};
  EXPECT_THAT(run_job(job.dump()), passes());
  job["buffers"]["y"]["shape"] = {1000};
  EXPECT_THAT(run_job(job.dump()),
              exits_with(2, {R"("y" is shaped [1000])", R"(the shape of "x" ([1001]))"}));
}

TEST_P(ElementOps, ValidateHoldsThemToTheOpsOwnKernels) {
  using testing::HasSubstr;
  using testing::Key;
  EXPECT_THAT(faults_in(kerndock({"validate", "p", "--json", "--device", device()})),
              testing::UnorderedElementsAre(
                  Key("p.peek"), Key("p.mismatched"), Key("p.missing"), Key("p.longer"),
                  testing::Pair("p.inconsistent", HasSubstr("differs when the op is fused"))));
}

}  // namespace
}  // namespace kerndock::test
