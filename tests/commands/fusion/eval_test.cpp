// The shapes, errors and refusals of eval steps. tests/python/test_eval.py holds their arithmetic
// to NumPy's.

#include "commands/fusion/fusion_test.hpp"

namespace kerndock::test {
namespace {

class Eval : public FusionTest {
 protected:
  Outcome run_eval(const std::string& expression, const Json& more = Json::object()) const {
    Json step = eval_step(expression, "y");
    step.update(more);
    Json job = job_of({step}, "y", 6);
    job["buffers"]["m"] = {{"shape", {2, 3}}, {"fill", "i"}};
    job["buffers"]["bytes"] = {{"dtype", "uint8"}, {"shape", {6}}};
    return run_job(job.dump());
  }
};
KERNDOCK_ON_EVERY_DEVICE(Eval);

TEST_P(Eval, GathersWithAShapeAndIsCleanWhenSanitized) {
  const Json job = Json::parse(R"json({
    "vars": {"rows": 33},
    "buffers": {"m": {"shape": ["rows", 5], "fill": "i"}, "bias": {"shape": ["rows"], "fill": 0.5}},
    "steps": [{"eval": "m[i % rows, i // rows] + bias", "shape": [5, "shape(m, 0)"], "out": "y"}],
    "checks": [{"buffer": "y", "equals": "i % 33 * 5 + i // 33 + 0.5"}]})json");
  const Outcome outcome = run_job(job.dump(), {"--sanitize"});
  EXPECT_THAT(outcome, passes());
  EXPECT_EQ(outcome.json()["buffers"]["y"], Json({{"dtype", "float32"}, {"shape", {5, 33}}}));
}

TEST_P(Eval, ReadsItsOwnOutputAsItWasBefore) {
  environment["KERNDOCK_EMU_GRAPH_MS"] = "10";
  const Json reverse = eval_step("x[-1 - i] + 1", "x");
  const Json job = job_of({{{"repeat", 201}, {"steps", {reverse}}}, eval_step("x", "y")},
                          "5002 - i + 201", 5003);
  EXPECT_THAT(run_job(job.dump()), passes());
}

TEST_P(Eval, ADeclaredOutputKeepsItsType) {
  Json job = job_of({eval_step("x * 0.5", "y")}, "i % 4 / 2", 4);
  job["buffers"]["y"] = {{"dtype", "float16"}, {"shape", {3, 4}}};
  const Outcome outcome = run_job(job.dump());
  EXPECT_THAT(outcome, passes());
  EXPECT_EQ(outcome.json()["buffers"]["y"], Json({{"dtype", "float16"}, {"shape", {3, 4}}}));
  job["buffers"]["y"]["dtype"] = "int32";
  EXPECT_THAT(run_job(job.dump()),
              exits_with(2, {"steps[0].out", "the result is float64", "dtype"}));
}

TEST_P(Eval, SeesTheShapeThatItGaveItsOutputInTheLastPass) {
  const Json job = Json::parse(R"json({
    "steps": [{"eval": "i", "shape": [1], "out": "y"},
              {"repeat": 3, "steps": [{"eval": "i", "shape": ["2 * size(y)"], "out": "y"}]}],
    "checks": [{"buffer": "y", "values": [0, 1, 2, 3, 4, 5, 6, 7]}]})json");
  EXPECT_THAT(run_job(job.dump()), passes());
}

TEST_P(Eval, BroadcastsToADeclaredOutputWhatDependsOnARepeatsIndex) {
  const Json steps = Json::array({eval_step("x + k", "t"), eval_step("t", "y")});
  Json job = job_of({}, "i % 4 + 1", 4);
  job["steps"].push_back(Json{{"repeat", 2}, {"index", "k"}, {"steps", steps}});
  job["buffers"]["y"] = {{"dtype", "int32"}, {"shape", {3, 4}}};
  const Outcome outcome = run_job(job.dump());
  EXPECT_THAT(outcome, passes());
  EXPECT_EQ(outcome.json()["buffers"]["y"], Json({{"dtype", "int32"}, {"shape", {3, 4}}}));
}

TEST_P(Eval, RepeatsOneElementThatDependsOnARepeatsIndexAlongADeclaredOutput) {
  const Json job = Json::parse(R"json({
    "buffers": {"s": {"values": [3]}, "y": {"dtype": "float64", "shape": [5]}},
    "steps": [{"repeat": 2, "index": "k",
               "steps": [{"eval": "s + k", "out": "t"}, {"eval": "t", "out": "y"}]}],
    "checks": [{"buffer": "y", "values": [4, 4, 4, 4, 4]}]})json");
  EXPECT_THAT(run_job(job.dump()), passes());
}

TEST_P(Eval, TakesAVarThatAnEarlierStepDecides) {
  Json job = job_of(
      {op_step("reduce.max", {{"x", "x"}, {"out", "most"}}), eval_step("x - (top - 2000)", "t"),
       op_step("vector.add", {{"a", "t"}, {"b", "x"}, {"out", "y"}})},
      "2 * i + 1000");
  job["vars"]["top"] = "most[0]";
  expect_fused(job, "-ff");
}

TEST_P(Eval, AnErrorNamesTheStepAndTheFirstElement) {
  const auto stops_with = [](const std::string& text) { return exits_with(2, {text}); };
  EXPECT_THAT(run_eval("7 // (x % 3 - 2)"),
              stops_with("steps[0] (eval): element 2: // divides an integer by zero"));
  EXPECT_THAT(run_eval("x % 0"), stops_with("element 0: % divides"));
  EXPECT_THAT(run_eval("2 ** (3 - x)"),
              stops_with("element 4: ** raises an integer to a negative"));
  EXPECT_THAT(run_eval("m + x[i + 2]"),
              stops_with("element 4, which is [1, 1]: an index is outside"));
  EXPECT_THAT(run_eval("x[-2 * x]"), stops_with("element 4: an index is outside"));
  EXPECT_THAT(run_eval("m[0, x]"), stops_with("element 3: an index is outside"));
  EXPECT_THAT(run_eval("x[x / 2]"), stops_with("element 1: an index is no whole number"));
}

TEST_P(Eval, AnErrorNamesItsStepAmongFusedOnesAndInAGraph) {
  environment["KERNDOCK_EMU_GRAPH_MS"] = "10";
  const Json pass = {{"repeat", 1000},
                     {"steps",
                      {eval_step("1000 // (x + 2000)", "a"), adding_step("x", -1, "x"),
                       eval_step("1 // (x + 900)", "unread"), eval_step("x + a", "y")}}};
  for (const char* fuse : {"always", "never"}) {
    EXPECT_THAT(run_job(job_of({pass}, "y", 10).dump(), {"--fuse", fuse}),
                exits_with(2, {"job.json: steps[0].steps[2] (eval): element 0: // divides"}));
  }
}

TEST_P(Eval, TheSideThatIsNotTakenRaisesNothing) {
  const std::string guarded =
      "(12 // x if x else -1) + (x > 0 and x[x - 1] > 3) + (x > 1000 and x[9999])";
  expect_fused(job_of({eval_step(guarded, "y")}, "(12 // i if i else -1) + (i > 4)"), "-");
}

TEST_P(Eval, AFloatDividedByZeroIsInfinite) {
  Json job = job_of({eval_step("(x + 1) / 0", "y")}, "inf");
  EXPECT_THAT(run_job(job.dump()), passes());
}

TEST_P(Eval, AMistakeIsRefusedBeforeAnyStepRuns) {
  const auto refuses = [&](const std::string& expression, const Words& parts,
                           const Json& more = Json::object()) {
    EXPECT_THAT(run_eval(expression, more), exits_with(2, parts)) << expression;
  };
  refuses("x + m", {"steps[0].eval", "[2, 3], which does not broadcast", "[6]"});
  refuses("x", {"does not broadcast to the", "[5]"}, {{"shape", {5}}});
  refuses("x + (nothing if 0 else 1)", {"unknown name", "nothing"});
  refuses("x[i]", {"give the step a", "shape"});
  refuses("m & 1", {"& does not work on float32", "int()"});
  refuses("(x > 1) - (x > 2)", {"- does not work on bool"});
  refuses("m * 1j < 2", {"< does not work on complex64"});
  refuses("bytes + 300", {"300 is outside the range of uint8"});
  refuses("m[x, x, x]", {"has 3 indices"});
  refuses("initial(x)", {"initial(x) is not on the device"});
  refuses("x", {"steps[0].dtype", "float33"}, {{"dtype", "float33"}});
  refuses("x", {"steps[0].out", "flat index"}, {{"out", "i"}});
  EXPECT_THAT(run_job(job_of({eval_step("x", "y"), eval_step("y / 2", "y")}, "y").dump()),
              exits_with(2, {"steps[1].out", "cannot become float64[1001]; use a new buffer"}));
}

TEST_P(Eval, AFillCannotReadWhatAStepWrites) {
  Json job = job_of({adding_step("x", 1, "y")}, "i + 1", 4);
  job["buffers"]["z"] = {{"shape", {4}}, {"fill", "2 * y"}};
  EXPECT_THAT(run_job(job.dump()), exits_with(2, {"buffers.z.fill", "before the steps", "eval"}));
  job["buffers"]["y"] = {{"dtype", "int32"}, {"shape", {4}}};
  EXPECT_THAT(run_job(job.dump()),
              exits_with(2, {"buffers.z.fill", "steps[0] (vector.add_constant) writes", "eval"}));
  job["vars"]["first"] = "y[0]";
  job["buffers"]["z"] = {{"values", {1, "first"}}};
  EXPECT_THAT(run_job(job.dump()), exits_with(2, {"buffers.z.values", "eval"}));

  job["buffers"]["z"] = {{"shape", {4}}, {"fill", "size(y) + initial(y)"}};
  EXPECT_THAT(run_job(job.dump()), passes());
  job["buffers"]["y"]["fill"] = 0;
  job["buffers"]["z"]["fill"] = "2 * y";
  EXPECT_THAT(run_job(job.dump()), passes());
}

}  // namespace
}  // namespace kerndock::test
