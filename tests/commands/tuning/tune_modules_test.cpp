#include "tuning_test.hpp"

namespace kerndock::test {
namespace {

class TuneModules : public TuningTest {
 protected:
  TuneModules() { scratch.write("kernels.cu", source); }

  void write_step(std::string_view keys, std::string_view rest = x_is_doubled) const {
    write_job(fmt::format(R"({{"module": "kernels.cu", "args": ["x", "n"], {}}})", keys), rest);
  }

  static constexpr std::string_view x_is_doubled =
      R"("checks": [{"buffer": "x", "equals": "2 * i"}])";
  /// Each thread takes ITEMS elements.
  static constexpr std::string_view twice = R"-("kernel": "twice",
    "launch": {"grid": "ceil_div(n, BLOCK * ITEMS)", "block": "BLOCK"})-";
  static constexpr std::string_view source = R"(
    #ifndef ITEMS
    #define ITEMS 1
    #endif
    static_assert(ITEMS != 3, "three will not do");
    __global__ void twice(float* x, int n) {
      for (int item = 0; item < ITEMS; ++item) {
        const int i = (blockIdx.x * blockDim.x + threadIdx.x) * ITEMS + item;
        if (i < n) x[i] *= ITEMS == 5 ? 3 : 2;
      }
    }
    template <class T, int WIDTH> __global__ void through(float* x, int n) {
      for (int i = threadIdx.x; i < n; i += WIDTH) x[i] = 2 * float(T(x[i]));
    })";
};

TEST_P(TuneModules, ParametersAreMacrosAndVariables) {
  write_step(fmt::format(R"({}, "tune": {{"params": {{"BLOCK": [32, 2048], "ITEMS": [1, 2, 3, 5]}},
                                        "where": ["BLOCK * ITEMS <= 2048"]}})",
                         twice));
  const Json tuned = passing("tune", {"--t4", "t4.json", "--html", "page.html"});
  std::vector<std::string> found;
  for (const Json& trial : tuned["steps"][0]["trials"]) found.push_back(trial["outcome"]);
  EXPECT_THAT(found,
              testing::ElementsAre("correct", "correct", "compile", "correctness", "runtime"));
  EXPECT_THAT(tuned["steps"][0]["trials"][2]["message"], testing::HasSubstr("three will not do"));
  EXPECT_EQ(passing("run")["steps"][0]["config"], tuned["best"]["config"]);
  EXPECT_THAT(read("page.html"), testing::HasSubstr("ITEMS"));

  const Outcome replayed = kerndock({"tune", "--replay", "t4.json", "--json"});
  EXPECT_EQ(replayed.json()["space"], 5);
  EXPECT_EQ(replayed.json()["steps"][0]["trials"][3]["outcome"], "correctness");
}

TEST_P(TuneModules, ParametersInTheKernelsNameAreTemplateArguments) {
  write_step(R"("kernel": "through<T, WIDTH>", "launch": {"grid": 1, "block": "WIDTH"},
    "tune": {"params": {"T": [{"text": "float"}, {"text": "bool"}], "WIDTH": [32, "n // 4"]}})");
  const Json tuned = passing("tune");
  EXPECT_EQ(tuned["space"], 4);
  EXPECT_EQ(outcomes(tuned["steps"][0], "T"),
            Json({{"\"float\"", "correct"}, {"\"bool\"", "correctness"}}));
  EXPECT_EQ(passing("run")["steps"][0]["tuned"], true);
}

TEST_P(TuneModules, AnUntunedRunTakesTheDefaultOrElseTheFirstValidCombination) {
  const auto config_with = [&](std::string_view more, std::vector<std::string> flags = {}) {
    write_step(
        fmt::format(R"({}, "tune": {{"params": {{"BLOCK": [32, 64, 128], "ITEMS": [0, 1, 2]}},
                               "where": ["ITEMS > 0", "n // ITEMS < 4 * BLOCK"]{}}})",
                    twice, more));
    return passing("run", std::move(flags))["steps"][0]["config"];
  };
  EXPECT_EQ(config_with(""), Json({{"BLOCK", 64}, {"ITEMS", 2}}));
  EXPECT_EQ(config_with(R"(, "default": {"BLOCK": 128})"), Json({{"BLOCK", 128}, {"ITEMS", 1}}));
  EXPECT_EQ(config_with("", {"--set", "BLOCK=96"}), Json({{"BLOCK", 96}, {"ITEMS", 1}}));
}

TEST_P(TuneModules, VarsAndParametersUseOneAnother) {
  scratch.write("job.json", R"-({"vars": {"n": 256, "span": "BLOCK * ITEMS", "blocks": "n // span"},
    "buffers": {"x": {"shape": ["n"], "fill": "i"}},
    "steps": [{"module": "kernels.cu", "kernel": "twice", "args": ["x", "n"],
               "launch": {"grid": "blocks", "block": "BLOCK"},
               "tune": {"params": {"BLOCK": [64, 128, "size(x)"], "ITEMS": [1, 2]}, "where": "blocks >= 2"}}],
    "checks": [{"buffer": "x", "equals": "2 * i"}]})-");
  EXPECT_THAT(on_job("run"), passes());
  EXPECT_EQ(kerndock({"tune", "job.json", "--count", "--device", device()}).out, "3\n");
}

TEST_P(TuneModules, AResultGoesWithTheSourceAndNotWithItsPath) {
  write_step(fmt::format(R"({}, "tune": {{"params": {{"BLOCK": [32], "ITEMS": [1, 2]}}}})", twice));
  passing("tune");
  for (const char* file : {"job.json", "kernels.cu"})
    scratch.write(std::string("moved/") + file, read(file));
  EXPECT_EQ(kerndock({"run", "moved/job.json", "--json", "--device", device()})
                .json()["steps"][0]["tuned"],
            true);
  scratch.write("kernels.cu", std::string(source) + "// edited");
  EXPECT_EQ(passing("run")["steps"][0]["tuned"], false);
}

TEST_P(TuneModules, ADefaultThatDoesNotCompileIsOnlyAFailedCandidate) {
  const std::string step =
      fmt::format(R"({}, "tune": {{"params": {{"BLOCK": [32], "ITEMS": [3, 2]}}}})", twice);
  write_step(step, R"("checks": [])");
  EXPECT_THAT(on_job("tune"), is_refused(3, "with no check to go by, the default must work"));
  write_step(step);
  EXPECT_EQ(passing("tune")["best"]["config"]["ITEMS"], 2);
  EXPECT_THAT(on_job("run"), passes());
}

TEST_P(TuneModules, ASourceThatRedefinesAParameterIsRefused) {
  scratch.write("kernels.cu", "#define ITEMS 1\n" + std::string(source));
  write_step(fmt::format(R"({}, "tune": {{"params": {{"BLOCK": [32], "ITEMS": [1]}}}})", twice));
  EXPECT_THAT(on_job("run"), is_refused(3, "redefines ITEMS", "#ifndef ITEMS"));
}

TEST_P(TuneModules, MistakesInTheKeyAreNamed) {
  const auto refusal = [&](std::string_view tune) {
    write_step(fmt::format(R"({}, "tune": {})", twice, tune));
    return on_job("run", {"--dry-run"});
  };
  EXPECT_THAT(refusal(R"({"params": {"BLOCK": []}})"),
              is_refused(2, "tune.params.BLOCK", "at least one"));
  EXPECT_THAT(refusal(R"({"params": {"n": [1]}})"), is_refused(2, "\"n\" is already a var"));
  EXPECT_THAT(refusal(R"({"params": {"T": ["float"]}})"), is_refused(2, "{\"text\":"));
  EXPECT_THAT(refusal(R"({"params": {"BLOCK": [1, 1]}})"), is_refused(2, "steps[0].tune", "twice"));
  EXPECT_THAT(refusal(R"({"params": {"BLOCK": [1]}, "default": {"BLOK": 1}})"),
              is_refused(2, "did you mean \"BLOCK\""));
  EXPECT_THAT(refusal(R"({"params": {"BLOCK": [1]}, "default": {"BLOCK": 2}})"),
              is_refused(2, "default.BLOCK: 2 is not among"));
  EXPECT_THAT(refusal(R"({"params": {"BLOCK": [1]}, "where": ["BLOCK > n"]})"),
              is_refused(2, "no combination meets", "BLOCK=1 fails \"BLOCK > n\""));
}

TEST_P(TuneModules, AT1FileIsTunedAsItIs) {
  scratch.write("job.json", R"-({"General": {}, "ConfigurationSpace": {
      "TuningParameters": [{"Name": "ITEMS", "Type": "int", "Values": "[i for i in range(1, 5)]", "Default": 1},
                           {"Name": "block_size_x", "Type": "int", "Values": "[32, 64]", "Default": 32}],
      "Conditions": [{"Expression": "32 <= ITEMS * block_size_x <= 128", "Parameters": ["ITEMS", "block_size_x"]}]},
    "KernelSpecification": {"Language": "CUDA", "KernelName": "twice", "KernelFile": "kernels.cu",
      "ProblemSize": [256], "GridDivX": ["block_size_x", "ITEMS"], "LocalSize": {"X": "block_size_x"},
      "Arguments": [{"Name": "x", "Type": "float", "MemoryType": "Vector", "AccessType": "ReadWrite",
                     "FillType": "Random", "Size": "ProblemSize[0]", "FillValue": 1},
                    {"Name": "n", "Type": "int32", "MemoryType": "Scalar", "FillValue": 256}]}})-");
  EXPECT_EQ(kerndock({"tune", "job.json", "--count"}).out, "6\n");
  EXPECT_EQ(on_job("tune", {"--count", "--set", "block_size_x=64"}).json()["space"], 2);
  EXPECT_EQ(outcomes(passing("tune")["steps"][0], "ITEMS"),
            Json({{"1", "correct"}, {"2", "correct"}, {"3", "compile"}, {"4", "correct"}}));
}

KERNDOCK_ON_EVERY_DEVICE(TuneModules);

}  // namespace
}  // namespace kerndock::test
