#include "support/bytes.hpp"
#include "support/command.hpp"

namespace kerndock::test {
namespace {

using nlohmann::json;
using testing::ElementsAre;

class VectorPlugin : public DeviceTest {
 protected:
  /// Runs the ops that take every dtype, and holds them to their references too.
  Outcome run_ops(const std::string& a, const std::string& b, std::vector<std::string> more) const {
    return run_job(R"({
      "vars": {"t": {"text": "float32"}, "n": 1, "k": 3},
      "buffers": {"a": {"dtype": "${t}", )" +
                       a + R"(}, "b": {"dtype": "${t}", )" + b + R"(}},
      "steps": [
        {"op": "vector.add", "args": {"a": "a", "b": "b", "out": "sum"}},
        {"op": "vector.add_constant", "args": {"x": "a", "value": "k", "out": "more"}},
        {"op": "vector.saxpy", "args": {"alpha": "k", "x": "a", "y": "b", "out": "saxpy"}}],
      "checks": [{"buffer": "sum", "reference": true, "atol": 0, "rtol": 0},
                 {"buffer": "more", "reference": true, "atol": 0, "rtol": 0},
                 {"buffer": "saxpy", "reference": true, "atol": 0, "rtol": 0}],
      "outputs": {"sum": "${t}/${n}/sum.raw", "more": "${t}/${n}/more.raw",
                  "saxpy": "${t}/${n}/saxpy.raw"}})",
                   std::move(more));
  }

  template <class T>
  void expect_logistic_map(const std::string& dtype) const {
    std::vector<T> x(101);
    for (size_t index = 0; index < x.size(); ++index) x[index] = static_cast<T>(index) / 101;
    scratch.write("x.raw", bytes_of(x));
    ASSERT_THAT(run_job(R"({"buffers": {"x": {"file": "x.raw", "dtype": "${t}"}},
      "steps": [{"op": "vector.iterate", "args": {"x": "x", "r": 3.9, "times": 200, "out": "y"}}],
      "checks": [{"buffer": "y", "reference": true}], "outputs": {"y": "y.raw"}})",
                        {"--set", "t=" + dtype}),
                passes());
    for (T& value : x) {
      for (int pass = 0; pass < 200; ++pass) value = static_cast<T>(3.9) * value * (1 - value);
    }
    EXPECT_EQ(elements_in<T>(read("y.raw")), x);
  }
};
KERNDOCK_ON_EVERY_DEVICE(VectorPlugin);

TEST_P(VectorPlugin, ComputesEveryDtypeAtSizesAroundAWideAccess) {
  const Outcome outcome = run_ops(
      R"("shape": ["n"], "fill": "i % 23")", R"("shape": ["n"], "fill": "i % 7 + 1")",
      {"--sweep",
       "t=int8,int16,int32,int64,uint8,uint16,uint32,uint64,float16,bfloat16,float32,float64",
       "--sweep", "n=0,1,15,16,4133"});
  ASSERT_THAT(outcome, passes());
  ASSERT_EQ(outcome.lines().size(), 60U);
  for (const json& report : outcome.lines()) {
    const std::string dtype = report["set"]["t"];
    const std::string size = report["set"]["n"];
    const std::string folder = dtype + "/" + size + "/";
    std::vector<double> sum;
    std::vector<double> more;
    std::vector<double> saxpy;
    for (int index = 0; index < std::stoi(size); ++index) {
      const int a = index % 23;
      const int b = index % 7 + 1;
      sum.push_back(a + b);
      more.push_back(a + 3);
      saxpy.push_back(3 * a + b);
    }
    EXPECT_EQ(numbers_in(read(folder + "sum.raw"), dtype), sum) << folder;
    EXPECT_EQ(numbers_in(read(folder + "more.raw"), dtype), more) << folder;
    EXPECT_EQ(numbers_in(read(folder + "saxpy.raw"), dtype), saxpy) << folder;
  }
}

TEST_P(VectorPlugin, KeepsAShapeWithNoElements) {
  const std::string empty = R"("shape": [10, 0])";
  const Outcome outcome = run_ops(empty, empty, {});
  ASSERT_THAT(outcome, passes());
  EXPECT_EQ(outcome.json()["buffers"]["saxpy"]["shape"], json({10, 0}));
}

TEST_P(VectorPlugin, WrapsIntegersAround) {
  ASSERT_THAT(run_ops(R"("values": [127, -128])", R"("values": [1, -1])", {"--set", "t=int8"}),
              passes());
  EXPECT_THAT(elements_in<int8_t>(read("int8/1/sum.raw")), ElementsAre(-128, 127));
  EXPECT_THAT(elements_in<int8_t>(read("int8/1/saxpy.raw")), ElementsAre(126, 127));
  ASSERT_THAT(run_ops(R"("values": [18446744073709551615, 9007199254740992])",
                      R"("values": [2, 1])", {"--set", "t=uint64"}),
              passes());
  EXPECT_THAT(elements_in<uint64_t>(read("uint64/1/sum.raw")), ElementsAre(1, 9007199254740993));
}

TEST_P(VectorPlugin, RoundsSmallFloatsToTheNearestEven) {
  ASSERT_THAT(run_ops(R"("values": [256, 258, 2048])", R"("values": [1, 1, 3])",
                      {"--sweep", "t=float16,bfloat16"}),
              passes());
  EXPECT_THAT(numbers_in(read("float16/1/sum.raw"), "float16"), ElementsAre(257, 259, 2052));
  EXPECT_THAT(numbers_in(read("bfloat16/1/sum.raw"), "bfloat16"), ElementsAre(256, 260, 2048));
}

TEST_P(VectorPlugin, RoundsSaxpyOnlyOnce) {
  ASSERT_THAT(run_ops(R"("values": [4097])", R"("values": [-16785408])", {"--set", "k=4097"}),
              passes());
  // 4097 * 4097 is 16785409, which is no float32.
  EXPECT_THAT(elements_in<float>(read("float32/1/saxpy.raw")), ElementsAre(1));
}

TEST_P(VectorPlugin, IteratesAChaoticMapToTheSameBitsAsTheHost) {
  expect_logistic_map<float>("float32");
  expect_logistic_map<double>("float64");
}

TEST_P(VectorPlugin, IteratesOnceByDefaultAndMayIterateNotAtAll) {
  ASSERT_THAT(run_job(R"({"buffers": {"x": {"values": [0.25]}},
    "steps": [{"op": "vector.iterate", "args": {"x": "x", "r": 2, "out": "once"}},
              {"op": "vector.iterate", "args": {"x": "x", "r": 2, "times": 0, "out": "never"}}],
    "outputs": {"once": "once.raw", "never": "never.raw"}})"),
              passes());
  EXPECT_THAT(elements_in<float>(read("once.raw")), ElementsAre(0.375));
  EXPECT_THAT(elements_in<float>(read("never.raw")), ElementsAre(0.25));
}

TEST_P(VectorPlugin, CoversManyRowsOnceWhateverTheLaunch) {
  ASSERT_THAT(run_job(R"({"buffers": {"x": {"dtype": "int32", "shape": [70001, 3], "fill": "i"}},
    "steps": [{"op": "vector.add", "args": {"a": "x", "b": "x", "out": "x"},
               "launch": {"grid": [3, 2], "block": [33, 3]}},
              {"op": "vector.add_constant", "args": {"x": "x", "value": 1, "out": "x"},
               "launch": {"block": 1024}}],
    "outputs": {"x": "x.raw"}})"),
              passes());
  std::vector<int32_t> odd(210'003);
  for (int index = 0; index < std::ssize(odd); ++index) odd[index] = 2 * index + 1;
  EXPECT_EQ(elements_in<int32_t>(read("x.raw")), odd);
}

TEST_P(VectorPlugin, PassesValidation) {
  EXPECT_THAT(kerndock({"validate", "vector", "--device", device()}),
              passes("vector.add ", "vector.iterate"));
}

}  // namespace
}  // namespace kerndock::test
