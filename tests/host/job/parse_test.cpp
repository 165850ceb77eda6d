#include "job/job.hpp"
#include "support/errors.hpp"

namespace kerndock::test {
namespace {

using testing::ElementsAre;

job::Job parsed(std::string_view text) { return job::parse(text, "folder"); }

/// Returns the message with which a job is refused.
std::string refusal_of(std::string_view text) {
  try {
    parsed(text);
  } catch (const Error& error) {
    return error.what();
  }
  return "it was accepted";
}

TEST(JobParsing, EachBufferHasTheSourceThatItsKeysName) {
  const job::Job job = parsed(R"({"buffers": {
    "zeros": {"shape": 4},
    "fill": {"shape": [2, "n"], "dtype": "int8", "fill": "2 * i"},
    "undefined": {"shape": 4, "fill": "undefined"},
    "random": {"shape": 4, "random": {"normal": [0, 1], "seed": 7}},
    "file": {"file": "data\\a.csv", "columns": ["x", 2], "skip": 3}}})");
  EXPECT_EQ(job.folder, "folder");
  EXPECT_EQ(std::get<job::Value>(job.buffers.at("zeros").source).expression.text(), "0");
  EXPECT_TRUE(std::holds_alternative<job::Undefined>(job.buffers.at("undefined").source));

  const job::Buffer& fill = job.buffers.at("fill");
  EXPECT_EQ(std::get<job::Value>(fill.source).expression.text(), "2 * i");
  EXPECT_EQ(fill.dtype->text, "int8");
  EXPECT_EQ(fill.shape->at(1).place, "buffers.fill.shape[1]");

  const auto& random = std::get<job::Random>(job.buffers.at("random").source);
  EXPECT_EQ(random.kind, Distribution::Kind::normal);
  EXPECT_EQ(random.seed.expression.text(), "7");

  const auto& file = std::get<job::File>(job.buffers.at("file").source);
  EXPECT_EQ(file.path.text, "data/a.csv");
  EXPECT_EQ(file.options.skip, 3U);
  EXPECT_EQ(std::get<std::string>(file.options.columns.at(0)), "x");
  EXPECT_EQ(std::get<size_t>(file.options.columns.at(1)), 2U);
}

TEST(JobParsing, NestedListsGiveAShapeAndExactElements) {
  const job::Job job = parsed(
      R"({"buffers": {"a": {"values": [[-1, 2.5, true], [18446744073709551615, "n", 6]]}}})");
  const auto& values = std::get<job::Values>(job.buffers.at("a").source);
  EXPECT_THAT(values.shape, ElementsAre(2, 3));
  EXPECT_EQ(std::get<Number>(values.elements.at(0)), Number(int64_t{-1}));
  EXPECT_EQ(std::get<Number>(values.elements.at(1)), Number(2.5));
  EXPECT_EQ(std::get<Number>(values.elements.at(2)), Number(int64_t{1}));
  EXPECT_EQ(std::get<Number>(values.elements.at(3)), Number(UINT64_MAX));
  EXPECT_EQ(std::get<expr::Expression>(values.elements.at(4)).text(), "n");
}

TEST(JobParsing, StepsNestAndAreNamedAfterWhatTheyRun) {
  const job::Job job = parsed(R"({"steps": [  // a comment
    {"repeat": 3, "swap": [["u", "v"]], "steps": [{"op": "my.lib.add", "args": {"a": "u"}}]},
    {"op": "vector.add", "name": "second"}]})");
  const auto& repeat = std::get<job::Repeat>(job.steps.at(0).action);
  EXPECT_EQ(repeat.swaps.at(0).second.text, "v");
  const job::Step& inner = repeat.steps.at(0);
  EXPECT_EQ(inner.place, "steps[0].steps[0]");
  EXPECT_EQ(inner.name, "my.lib.add");
  EXPECT_EQ(std::get<job::OpStep>(inner.action).plugin, "my.lib");
  EXPECT_EQ(std::get<job::OpStep>(inner.action).op, "add");
  EXPECT_EQ(job.steps.at(1).name, "second");
}

TEST(JobParsing, AKernelTakesEveryKindOfArgumentAndDefine) {
  using Kind = job::KernelArg::Kind;
  const job::Job job = parsed(R"({"steps": [{"module": "k.cu", "kernel": "k",
    "launch": {"grid": 1, "block": [8, 8]},
    "defines": {"REAL": 2.0, "WHOLE": 2, "FLAG": null, "TYPE": "float"},
    "args": [null, "x", {"buffer": "x", "as": "u8"}, {"half": 1}, {"struct": ["x", 2]}]}]})");
  const auto& step = std::get<job::ModuleStep>(job.steps.at(0).action);
  EXPECT_EQ(step.args.at(0).kind, Kind::null);
  EXPECT_EQ(step.args.at(1).kind, Kind::term);
  EXPECT_EQ(step.args.at(2).kind, Kind::buffer_as);
  EXPECT_EQ(step.args.at(3).dtype, DType::float16);
  EXPECT_EQ(step.args.at(4).fields.size(), 2U);
  EXPECT_EQ(step.launch.block.size(), 2U);
  EXPECT_EQ(step.compile.defines.at("REAL").text, "2.0");
  EXPECT_EQ(step.compile.defines.at("WHOLE").text, "2");
  EXPECT_EQ(step.compile.defines.at("FLAG").text, "");
  EXPECT_EQ(step.compile.defines.at("TYPE").text, "float");
}

TEST(JobParsing, AnErrorStartsWithItsPlace) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {R"({"stpes": []})", R"(unknown key "stpes"; did you mean "steps"?)"},
      {R"({"version": 2})", "version: this Kerndock reads version 1"},
      {R"({"vars": {"n": "1 +"}})", "vars.n: column 4"},
      {R"({"vars": {"i": 1}})", "vars.i: a var's name"},
      {R"({"buffers": {"a": {}}})", R"(buffers.a: it needs a "shape")"},
      {R"({"buffers": {"a": {"file": "a", "fill": 1}}})", "buffers.a: it has both"},
      {R"({"buffers": {"a": {"shape": 1, "skip": 1}}})", "buffers.a.skip: this key goes with"},
      {R"({"buffers": {"a": {"values": [[1], [2, 3]]}}})", "buffers.a.values[1]: the lists are"},
      {R"({"steps": [{"op": "a.b"}, {"op": "add"}]})", "steps[1].op: expected PLUGIN.OP"},
      {R"({"steps": [{"repeat": 2, "steps": [{}]}]})", "steps[0].steps[0]: a step needs"},
      {R"({"steps": [{"module": "k.cu", "kernel": "k"}]})", "steps[0]: a kernel needs"},
      {R"({"checks": [{"buffer": "a"}]})", "checks[0]: a check needs"},
      {R"({"outputs": {"a": "out\new.npy"}})", "outputs.a: in this path a backslash"},
  };
  for (const auto& [text, start] : cases) EXPECT_THAT(refusal_of(text), testing::StartsWith(start));
}

TEST(JobParsing, ARepeatedKeyIsRefusedWithItsPlace) {
  EXPECT_EQ(refusal_of(R"({"steps": [1, [], {"args": {"a": {}, "b": 1, "a": 2}}]})"),
            R"(steps[2].args.a: the key "a" is repeated; keep one)");
}

TEST(JobParsing, ASyntaxErrorGivesItsLineAndTheUsualCause) {
  EXPECT_EQ(refusal_of("{\"vars\": {},\n}"), "line 2, column 1: a trailing comma; remove it");
  EXPECT_THAT(refusal_of("{'vars': {}}"), mentions("line 1, column 2", "double quotes"));
  EXPECT_THAT(refusal_of(R"({"vars": {} "steps": []})"), mentions("a comma is missing"));
  EXPECT_THAT(refusal_of("{} {}"), mentions("line 1, column 4"));
  EXPECT_EQ(refusal_of(" \n"), "it is empty");
}

TEST(JobParsing, NestingIsLimited) {
  EXPECT_THAT(refusal_of(std::string(100'000, '[')), mentions("more than 64 deep"));
  std::string steps = "[]";
  for (int depth = 0; depth < 17; ++depth) steps = R"([{"repeat": 1, "steps": )" + steps + "}]";
  EXPECT_THAT(refusal_of(R"({"steps": )" + steps + "}"), mentions("repeats may nest 16 deep"));
}

}  // namespace
}  // namespace kerndock::test
