#include <numeric>
#include <set>

#include "support/bytes.hpp"
#include "support/command.hpp"

namespace kerndock::test {
namespace {

using nlohmann::json;
using testing::ElementsAre;

using JobVars = CommandTest;

TEST_F(JobVars, UseOneAnotherAndTheBuffersInAnyOrder) {
  ASSERT_THAT(run_job(R"j({
    "vars": {"a": "size(z) + m", "m": "2 * y", "y": 3},
    "buffers": {"b": {"dtype": "int32", "shape": [2], "fill": "a + i"}, "z": {"shape": ["m", "y"]}},
    "outputs": {"b": "b.raw"}})j"),
              passes());
  EXPECT_THAT(elements_in<int32_t>(read("b.raw")), ElementsAre(24, 25));
}

TEST_F(JobVars, ExpandInPathsDtypesAndOtherText) {
  ASSERT_THAT(run_job(R"j({
    "vars": {"n": 1e3, "k": "n // 500", "t": {"text": "int16"}, "name": {"text": "${t}-${k}"}},
    "buffers": {"a": {"dtype": "${t}", "shape": ["k"], "fill": 7}},
    "outputs": {"a": "${n}/${name}.raw"}})j"),
              passes());
  EXPECT_THAT(elements_in<int16_t>(read("1000/int16-2.raw")), ElementsAre(7, 7));
}

TEST_F(JobVars, TakeASettingThatOtherVarsThenFollow) {
  const Outcome outcome = run_job(R"j({"vars": {"n": 1, "m": "2 * n", "t": {"text": "float32"}},
                                      "buffers": {"a": {"dtype": "${t}", "shape": ["n", "m"]}}})j",
                                  {"--set", "n=2**2 + 1", "--set", "t=uint8"});
  ASSERT_THAT(outcome, passes());
  EXPECT_EQ(outcome.json()["buffers"]["a"], json::parse(R"({"dtype":"uint8", "shape":[5, 10]})"));
}

TEST_F(JobVars, MayComeFromTheCommandLineAlone) {
  ASSERT_THAT(run_job(R"({"buffers": {"a": {"dtype": "int8", "shape": ["n"]}},
                          "outputs": {"a": "${out}"}})",
                      {"--set", "n=3", "--set", "out=a b=c.raw"}),
              passes());
  EXPECT_EQ(read("a b=c.raw"), std::string(3, '\0'));
}

TEST_F(JobVars, ResolvePathsFromTheJobUnlessTheCommandLineGaveThem) {
  scratch.write("jobs/in.raw", "job");
  scratch.write("in.raw", "here");
  scratch.write("jobs/job.json", R"({
    "vars": {"in": {"text": "in.raw"}, "dir": {"text": "made"}, "stem": {"text": "a"},
             "out": {"text": "${dir}/${stem}.raw"}},
    "buffers": {"a": {"file": "${in}", "dtype": "uint8"}}, "outputs": {"a": "${out}"}})");
  const auto run = [&](const std::string& setting) {
    return kerndock({"run", "jobs/job.json", "--device", "emu", "--set", setting});
  };
  ASSERT_THAT(run("stem=b"), passes());
  EXPECT_EQ(read("jobs/made/b.raw"), "job");
  ASSERT_THAT(run("in=in.raw"), passes());
  EXPECT_EQ(read("jobs/made/a.raw"), "here");
  ASSERT_THAT(run("dir=mine"), passes());
  EXPECT_EQ(read("mine/a.raw"), "job");
}

constexpr std::string_view swept_job = R"({"vars": {"n": 1, "m": 1}, "require": ["n != 13"],
  "buffers": {"a": {"shape": ["n", "m"]}}, "outputs": {"a": "a.npy"}})";

TEST_F(JobVars, AreSweptThroughEveryCombinationInOrder) {
  const Outcome outcome = run_job(swept_job, {"--sweep", "n=2,max(1,3)", "--sweep", "m=4,5"});
  ASSERT_THAT(outcome, passes("each run writes over a.npy", "${n}"));
  json shapes;
  for (const json& report : outcome.lines()) shapes.push_back(report["buffers"]["a"]["shape"]);
  EXPECT_EQ(shapes, json::parse("[[2, 4], [2, 5], [3, 4], [3, 5]]"));
  EXPECT_EQ(outcome.lines()[1]["set"], json::parse(R"({"n": "2", "m": "5"})"));
}

TEST_F(JobVars, AreSweptOnPastAValueThatIsRefused) {
  const Outcome outcome = run_job(swept_job, {"--sweep", "n=13,2"});
  ASSERT_THAT(outcome, is_refused(2, "require[0]", "n != 13", "n = 13"));
  EXPECT_EQ(outcome.lines().at(0)["status"], "error");
  EXPECT_EQ(outcome.lines().at(1)["status"], "passed");
}

TEST_F(JobVars, RefuseSettingsThatAreMistyped) {
  const auto run = [&](std::vector<std::string> more) {
    return run_job(swept_job, std::move(more));
  };
  EXPECT_THAT(run({"--set", "n"}), is_refused(2, "--set n", "a name, then ="));
  EXPECT_THAT(run({"--set", "N=2"}), is_refused(2, "--set N=2", R"(did you mean "n")"));
  EXPECT_THAT(run({"--set", "n=2 +"}), is_refused(2, "--set n=2 +", "column"));
  EXPECT_THAT(run({"--set", "a=a.npy"}), is_refused(2, "--set a=a.npy", "is a buffer", "${"));
  EXPECT_THAT(run({"--sweep", "n=1,,2"}), is_refused(2, "--sweep n=1,,2", "n=A,B,C"));
  EXPECT_THAT(run({"--set", "n=1", "--sweep", "n=2,3"}), is_refused(2, "already set or swept"));
}

TEST_F(JobVars, AreHeldToWhatTheJobRequiresOfItsInput) {
  scratch.write("a.npy", npy_file("|u1", "(3, 2)", "abcdef"));
  const std::string job = R"j({"buffers": {"img": {"file": "a.npy"}},
                              "require": ["size(img) > 0", "shape(img, 0) % k == 0"]})j";
  EXPECT_THAT(run_job(job, {"--set", "k=3"}), passes());
  EXPECT_THAT(run_job(job, {"--set", "k=2"}),
              is_refused(2, "require[1]", "img is uint8[3, 2]", "k = 2"));
}

using JobText = CommandTest;

TEST_F(JobText, MayBeAnEmptyObject) { EXPECT_EQ(run_job("{}").json()["status"], "passed"); }

TEST_F(JobText, MayHaveCommentsAByteOrderMarkAndWindowsLineEndsAndPaths) {
  ASSERT_THAT(run_job("\xef\xbb\xbf// first\r\n"
                      R"({"$schema": "x", "version": 1, "description": "y", /* second */)"
                      "\r\n"
                      R"("buffers": {"a": {"dtype": "u8", "values": [65]}},
                         "outputs": {"a": "out\\a.raw"}})"),
              passes());
  EXPECT_EQ(read("out/a.raw"), "A");
}

TEST_F(JobText, NamesDtypesInAnyCaseAndByTheirCAndShortNames) {
  const Outcome outcome =
      run_job(R"({"buffers": {"a": {"dtype": "${t}", "shape": [1]}}})",
              {"--sweep", "t=float,int,double,f32,FLOAT64,Half,unsigned char,long long,bf16,u16"});
  ASSERT_THAT(outcome, passes());
  std::vector<std::string> names;
  for (const json& report : outcome.lines()) names.push_back(report["buffers"]["a"]["dtype"]);
  EXPECT_THAT(names, ElementsAre("float32", "int32", "float64", "float32", "float64", "float16",
                                 "uint8", "int64", "bfloat16", "uint16"));
}

class JobBuffers : public DeviceTest {
 protected:
  /// The buffer's bytes after a trip through the device.
  std::string copy_of(const std::string& buffer) {
    const Outcome outcome = run_job(R"({"buffers": {"a": )" + buffer + R"(},
      "steps": [{"op": "core.copy", "args": {"x": "a", "out": "b"}}], "outputs": {"b": "b.raw"}})");
    EXPECT_THAT(outcome, passes());
    shape = outcome.json()["buffers"]["b"]["shape"];
    return take("b.raw");
  }

  json shape;
};
KERNDOCK_ON_EVERY_DEVICE(JobBuffers);

TEST_P(JobBuffers, AreFloat32ZerosUnlessToldOtherwise) {
  EXPECT_EQ(copy_of(R"({"shape": [2, 3]})"), std::string(24, '\0'));
}

TEST_P(JobBuffers, AreFilledByFlatIndexAcrossManyPieces) {
  std::vector<int64_t> want(1'500'003);
  std::iota(want.begin(), want.end(), (int64_t{1} << 60) + 1);
  EXPECT_TRUE(copy_of(R"({"dtype": "int64", "shape": [3, 500001], "fill": "2**60 + 1 + i"})") ==
              bytes_of(want));
}

TEST_P(JobBuffers, AreFilledWithANumberRoundedToTheirDtype) {
  EXPECT_EQ(copy_of(R"({"shape": [3], "fill": 0.1})"), bytes_of<float>({0.1F, 0.1F, 0.1F}));
  EXPECT_EQ(copy_of(R"({"dtype": "complex128", "shape": [2], "fill": "1 - 2j"})"),
            bytes_of<double>({1, -2, 1, -2}));
}

TEST_P(JobBuffers, TakeTheirShapeFromNestedValues) {
  EXPECT_EQ(copy_of(R"({"dtype": "uint64",
                        "values": [[1, 2.0, "1 + 2"], [true, 0, 18446744073709551615]]})"),
            bytes_of<uint64_t>({1, 2, 3, 1, 0, UINT64_MAX}));
  EXPECT_EQ(shape, json({2, 3}));
}

TEST_P(JobBuffers, MayBeAScalarOrEmpty) {
  EXPECT_EQ(copy_of(R"({"values": 2.5})"), bytes_of<float>({2.5}));
  EXPECT_EQ(shape, json::array());
  EXPECT_EQ(copy_of(R"({"values": [[], []]})"), "");
  EXPECT_EQ(shape, json({2, 0}));
}

TEST_P(JobBuffers, TakeDtypeAndShapeFromAFile) {
  const std::string bytes = bytes_of<int16_t>({1, -2, 3, -4, 5, -6});
  scratch.write("a.npy", npy_file("<i2", "(3, 2)", bytes));
  EXPECT_EQ(copy_of(R"({"file": "a.npy"})"), bytes);
  EXPECT_EQ(shape, json({3, 2}));
}

TEST_P(JobBuffers, ConvertAndReshapeAFile) {
  scratch.write("a.npy", npy_file("<f8", "(4,)", bytes_of<double>({1, -2, 16777217, 4})));
  EXPECT_EQ(copy_of(R"({"file": "a.npy", "dtype": "float32", "shape": [2, 2]})"),
            bytes_of<float>({1, -2, 16777216, 4}));
  EXPECT_EQ(shape, json({2, 2}));
  EXPECT_EQ(copy_of(R"({"file": "a.npy", "dtype": "int32", "shape": [1, -1, 2]})"),
            bytes_of<int32_t>({1, -2, 16777217, 4}));
  EXPECT_EQ(shape, json({1, 2, 2}));
}

TEST_P(JobBuffers, ReadAnyFileAsTheFormatThatTheyName) {
  scratch.write("capture.dat", "abcd");
  EXPECT_EQ(copy_of(R"({"file": "capture.dat", "format": "raw", "dtype": "uint16"})"), "abcd");
  EXPECT_EQ(shape, json({2}));
}

constexpr std::string_view random_job = R"({
  "vars": {"n": 40000, "seed": 7},
  "buffers": {"u": {"dtype": "float64", "shape": ["n"], "random": {"uniform": [2, 4], "seed": "seed"}},
              "g": {"dtype": "float64", "shape": ["n"], "random": {"normal": [5, 3], "seed": "seed"}},
              "k": {"dtype": "int8", "shape": ["n"], "random": {"integers": [-2, 2]}}},
  "steps": [{"op": "core.copy", "args": {"x": "u", "out": "v"}}],
  "outputs": {"v": "u.raw", "g": "g.raw", "k": "k.raw"}})";

TEST_P(JobBuffers, FollowTheirRandomDistribution) {
  ASSERT_THAT(run_job(random_job), passes());
  const auto moment = [](const std::vector<double>& values, double centre, int power) {
    double sum = 0;
    for (const double value : values) sum += std::pow(value - centre, power);
    return sum / static_cast<double>(values.size());
  };
  const auto uniform = elements_in<double>(read("u.raw"));
  EXPECT_GE(std::ranges::min(uniform), 2);
  EXPECT_LT(std::ranges::max(uniform), 4);
  EXPECT_NEAR(moment(uniform, 3, 2), 1.0 / 3, 0.01);
  const auto normal = elements_in<double>(read("g.raw"));
  EXPECT_NEAR(moment(normal, 5, 1), 0, 0.08);
  EXPECT_NEAR(moment(normal, 5, 2), 9, 0.35);
  const auto integers = elements_in<int8_t>(read("k.raw"));
  EXPECT_THAT(std::set<int>(integers.begin(), integers.end()), ElementsAre(-2, -1, 0, 1));
}

TEST_P(JobBuffers, HoldRandomBytesThatOnlyTheSeedDecides) {
  ASSERT_THAT(run_job(random_job, {"--device", "emu", "--set", "n=100"}), passes());
  const std::string first = take("u.raw");
  ASSERT_THAT(run_job(random_job), passes());
  EXPECT_EQ(read("u.raw").substr(0, 800), first);
  ASSERT_THAT(run_job(random_job, {"--set", "seed=0xffffffffffffffff"}), passes());
  EXPECT_NE(read("u.raw").substr(0, 800), first);
}

TEST_P(JobBuffers, NameTheElementOfALongFillThatGoesWrong) {
  EXPECT_THAT(run_job(R"j({"buffers": {"a": {"shape": [9000], "fill": "1 / (i - 4000)"}},
                          "steps": [{"op": "core.copy", "args": {"x": "a", "out": "b"}}]})j"),
              is_refused(2, R"(buffer "a")", "i = 4000", "divides by zero"));
}

}  // namespace
}  // namespace kerndock::test
