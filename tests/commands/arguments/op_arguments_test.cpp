// Lists, texts, enums and optional arguments of ops, and the 8-bit floats, in jobs and commands.

#include <fmt/core.h>

#include "commands/plugins/fixtures.hpp"

namespace kerndock::test {
namespace {

class OpArguments : public DeviceTest {
 protected:
  OpArguments() { environment["KERNDOCK_PLUGIN_PATH"] = built("tests/commands/arguments"); }

  /// Runs steps over a = 1, 5, 9 and b = 3, 3, 3, and checks that "y" then has `values`.
  Outcome run_steps(std::string_view steps, std::string_view values = "[]",
                    std::vector<std::string> more = {}) const {
    return run_job(fmt::format(R"({{"vars": {{"half": 0.5, "mode": {{"text": "max"}}}},
        "buffers": {{"a": {{"dtype": "float32", "values": [1, 5, 9]}},
                     "b": {{"dtype": "float32", "values": [3, 3, 3]}}}},
        "steps": [{}], "checks": [{{"buffer": "y", "values": {}}}]}})",
                               steps, values),
                   std::move(more));
  }

  Outcome run_op(std::string_view op, std::string_view args, std::string_view values = "[]") const {
    return run_steps(fmt::format(R"({{"op": "forms.{}", "args": {{{}}}}})", op, args), values);
  }
};
KERNDOCK_ON_EVERY_DEVICE(OpArguments);

TEST_P(OpArguments, AListTakesBuffersAndMayRepeatOne) {
  EXPECT_THAT(run_op("concat", R"("parts": ["a", "b", "a"], "out": "y")", "[1,5,9,3,3,3,1,5,9]"),
              passes());
  EXPECT_THAT(run_op("concat", R"("parts": [], "out": "y")"), passes());
}

TEST_P(OpArguments, AListOfOutputsMakesABufferForEachName) {
  EXPECT_THAT(run_steps(R"({"op": "forms.concat", "args": {"parts": ["b", "a"], "out": "c"}},
      {"op": "forms.concat_gradient",
       "args": {"parts": ["a", "b"], "grad_out": "c", "grad_parts": ["x", "y"]}})",
                        "[1, 5, 9]"),
              passes());
}

TEST_P(OpArguments, AListOfNumbersTakesExpressionsAndHasADefault) {
  EXPECT_THAT(run_op("polynomial", R"("x": "a", "coefficients": [1, 0, "half"], "out": "y")",
                     "[1.5,13.5,41.5]"),
              passes());
  EXPECT_THAT(run_op("polynomial", R"("x": "a", "out": "y")", "[1, 5, 9]"), passes());
}

TEST_P(OpArguments, OptionalArgumentsMayBeLeftOutOrNull) {
  EXPECT_THAT(run_op("combine", R"("a": "a", "b": "b", "out": "y")", "[4, 8, 12]"), passes());
  EXPECT_THAT(run_op("combine", R"("a": "a", "b": null, "limit": 6, "out": "y")", "[1, 5, 6]"),
              passes());
  EXPECT_THAT(run_op("combine", R"("a": "a", "limit": 0, "out": "z", "clipped": "y")", "[1, 1, 1]"),
              passes());
}

TEST_P(OpArguments, AnEnumGoesByNameAndATextMayHoldVars) {
  EXPECT_THAT(
      run_op("combine", R"("a": "a", "b": "b", "mode": "${mode}", "out": "y")", "[3, 5, 9]"),
      passes());
  EXPECT_THAT(run_steps(R"({"repeat": 20, "index": "n",
      "steps": [{"op": "forms.spell", "args": {"word": "a${n}", "out": "y"}}]})",
                        "[97, 49, 57]"),
              passes());
}

TEST_P(OpArguments, AStepWithListsAndAbsentArgumentsStreams) {
  const Outcome outcome = run_job(R"job({
      "buffers": {"x": {"dtype": "float32", "shape": [300000], "fill": "i % 7"}},
      "steps": [{"op": "forms.polynomial", "args": {"x": "x", "coefficients": [1, 2], "out": "y"}},
                {"op": "forms.combine", "args": {"a": "y", "limit": 9, "out": "z"}},
                {"op": "forms.negate", "args": {"x": "z", "out": "w"}}],
      "checks": [{"buffer": "w", "equals": "-min(1 + 2 * x, 9)"}]})job",
                                  {"--memory-limit", "1MiB"});
  ASSERT_THAT(outcome, passes());
  EXPECT_EQ(outcome.json()["streamed"], true);
}

TEST_P(OpArguments, AWrongArgumentNamesTheOpTheArgumentAndWhatItTakes) {
  EXPECT_THAT(
      run_op("combine", R"("a": "a", "mode": "mean", "out": "y")"),
      is_refused(2, "forms.combine takes one of \"sum\", \"max\" as \"mode\", not \"mean\""));
  EXPECT_THAT(run_op("combine", R"("a": "a", "mode": 2, "out": "y")"), is_refused(2, "not 2"));
  EXPECT_THAT(run_op("combine", R"("a": ["a"], "out": "y")"),
              is_refused(2, "forms.combine takes a tensor (float32) as \"a\", not a list"));
  EXPECT_THAT(run_op("combine", R"("a": null, "out": "y")"), is_refused(2, "\"a\", not null"));
  EXPECT_THAT(run_op("concat", R"("parts": "a", "out": "y")"),
              is_refused(2, "forms.concat takes a list of tensors (float32) as \"parts\""));
  EXPECT_THAT(run_op("concat", R"("out": "y")"), is_refused(2, "\"parts\" is missing"));
  EXPECT_THAT(run_op("concat", R"("parts": ["a", "c"], "out": "y")"),
              is_refused(2, "args.parts[1]", "\"c\""));
  EXPECT_THAT(run_op("spell", R"("word": 3, "out": "y")"),
              is_refused(2, "forms.spell takes a text as \"word\", not a number"));
  EXPECT_THAT(run_op("sample", R"("x": "a", "step": 1.5, "out": "y")"),
              is_refused(2, "forms.sample takes step as int64"));
}

TEST_P(OpArguments, EightBitFloatsGoThroughSafetensorsToAKernel) {
  for (const auto& [dtype, code] : {std::pair("e4m3", "F8_E4M3"), {"e5m2", "F8_E5M2"}}) {
    ASSERT_THAT(run_job(fmt::format(R"({{"outputs": {{"x": "x.safetensors"}}, "steps": [],
        "buffers": {{"x": {{"dtype": "{}", "values": [0.002, 1.0625, 1.1875, -450]}}}}}})",
                                    dtype)),
                passes());
    EXPECT_THAT(read("x.safetensors"), mentions(code));
    EXPECT_THAT(run_job(R"({"buffers": {"x": {"file": "x.safetensors"}},
        "steps": [{"op": "forms.widen", "args": {"x": "x", "out": "y"}}],
        "checks": [{"buffer": "y", "values": [0.001953125, 1, 1.25, -448],
                    "rtol": 0, "atol": 0}]})"),
                passes());
  }
}

TEST_P(OpArguments, PluginsDescribesEachForm) {
  EXPECT_THAT(kerndock({"plugins", "forms"}),
              passes("one of sum, max; default \"sum\"", "a list; default [0, 1]", "optional",
                     "strided", "gradient square_gradient", "for example  {\"x\": [13, 29]}"));
}

TEST_P(OpArguments, ValidateTriesExamplesStridesAndGradients) {
  const Outcome outcome = kerndock({"validate", "forms", "--device", device(), "--json"});
  using testing::Pair;
  EXPECT_THAT(faults_in(outcome),
              testing::ElementsAre(
                  Pair("forms.layout", mentions("depends on its alignment")),
                  Pair("forms.wrong_choosy", mentions("accepts none", ".example(")),
                  Pair("forms.wrong_example", mentions("the example {\"x\": [13]}", "13 by 29")),
                  Pair("forms.wrong_negate", mentions("transposed tensors that have gaps")),
                  Pair("forms.wrong_square", mentions("half_gradient gives a wrong grad_x"))));
}

TEST_P(OpArguments, ASweepTunesEachSizeAndOtherSizesTakeTheNearestUnlessTheOpRefusesIt) {
  const std::string job = R"({"vars": {"n": 0},
      "buffers": {"x": {"dtype": "float32", "shape": ["n"], "fill": "i % 5"}},
      "steps": [{"op": "forms.paired", "args": {"x": "x", "out": "y"}, "launch": {"block": 64}}],
      "checks": [{"buffer": "y", "equals": "x * x"}]})";
  scratch.write("job.json", job);
  const Outcome tuned =
      kerndock({"tune", "job.json", "--sweep", "n=101,4096", "--device", device(), "--json"});
  ASSERT_THAT(tuned, passes());
  EXPECT_EQ(tuned.json()["steps"][1]["set"]["n"], "4096");

  const auto pairs_for = [&](const char* setting) {
    const Outcome outcome = run_job(job, {"--set", setting});
    EXPECT_THAT(outcome, passes()) << setting;
    return outcome.json()["steps"][0]["config"]["pairs"];
  };
  EXPECT_EQ(pairs_for("n=200"), 0);
  EXPECT_EQ(pairs_for("n=3000"), 1);
  // The op refuses pairs for an odd size, so the default runs, and the reports say so.
  const Outcome run = run_job(job, {"--set", "n=3001"});
  const Outcome bench =
      kerndock({"bench", "job.json", "--set", "n=3001", "--device", device(), "--json"});
  ASSERT_THAT(run, passes());
  ASSERT_THAT(bench, passes());
  for (const nlohmann::json& step : {run.json()["steps"][0], bench.json()["runs"][0]["steps"][0]}) {
    EXPECT_EQ(step.at("config").at("pairs"), 0);
    EXPECT_EQ(step.at("tuned"), false);
  }
}

}  // namespace
}  // namespace kerndock::test
