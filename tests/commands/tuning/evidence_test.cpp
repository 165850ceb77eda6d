#include "tuning_test.hpp"

namespace kerndock::test {
namespace {

class Evidence : public TuningTest {
 protected:
  /// Writes a job whose tuned kernel runs `body` for each element i of "x", which is 1, 2, 3, 4,
  /// and of "y" and "z", which are zero. The var "f" is 0. STEP in `steps` stands for that kernel.
  void write_kernel(std::string_view body, std::string_view rest,
                    std::string steps = "STEP") const {
    scratch.write("k.cu", fmt::format("__global__ void k(float* x, float* y, float* z, float f) "
                                      "{{ const int i = threadIdx.x; {}; }}",
                                      body));
    steps.replace(steps.find("STEP"), 4,
                  R"({"module": "k.cu", "kernel": "k", "args": ["x", "y", "z", "f"],
                      "launch": {"grid": 1, "block": 4}, "tune": {"params": {"P": [1, 2]}}})");
    scratch.write("job.json", fmt::format(R"({{"vars": {{"f": 0}}, "steps": [{}], {}, "buffers": {{
      "x": {{"shape": 4, "fill": "i + 1"}}, "y": {{"shape": 4, "fill": 0}},
      "z": {{"shape": 4, "fill": 0}}}}}})",
                                          steps, rest));
  }

  void expect_nothing_stored(const std::string& reason) const {
    EXPECT_THAT(kerndock({"tune", "job.json", "--device", device()}),
                exits_with(1, {"nothing is stored", reason}));
    EXPECT_THAT(stored_files(".json"), testing::IsEmpty());
    EXPECT_THAT(stored_files(".trials"), testing::IsEmpty());
  }

  Json outcomes_of_tuning() const { return outcomes(passing("tune")["steps"][0], "P"); }

  static constexpr std::string_view y_is_output = R"("outputs": {"y": "y.npy"})";
  const Json both_are_right{{"1", "correct"}, {"2", "correct"}};
  const Json second_is_wrong{{"1", "correct"}, {"2", "correctness"}};
};

TEST_P(Evidence, AResultOfZerosOrNansVerifiesNothing) {
  for (const char* body : {"y[i] = f * P", "y[i] = P / f * f", "y[i] = i ? P / f : -0.f",
                           "y[i] = 1e-20f * P", "x[i] += 1"}) {
    SCOPED_TRACE(body);
    write_kernel(body, y_is_output);
    expect_nothing_stored("\"y\" holds only zeros or NaNs");
  }
  write_kernel("y[i] = f * P", y_is_output);
  EXPECT_EQ(outcomes(passing("tune", {"--set", "f=3"})["steps"][0], "P"), second_is_wrong);
}

TEST_P(Evidence, ACheckThatExpectsZerosIsNoBetter) {
  for (const char* expected : {"0", "\"f * i\""}) {
    write_kernel("y[i] = f * i * P",
                 fmt::format(R"("checks": [{{"buffer": "y", "equals": {}}}])", expected));
    expect_nothing_stored("\"y\" holds only zeros");
  }
}

TEST_P(Evidence, AnInPlaceStepThatChangesNothingVerifiesNothing) {
  for (const char* rest :
       {R"("outputs": {"x": "x.npy"})", R"("checks": [{"buffer": "x", "equals": "i + 1 + f"}])"}) {
    write_kernel("x[i] += f * P", rest);
    expect_nothing_stored("leaves \"x\" as it was");
  }
}

TEST_P(Evidence, EachOutputNeedsItsOwn) {
  for (const char* rest :
       {R"("outputs": {"y": "y.npy", "z": "z.npy"})", R"("checks": [])",
        R"("checks": [{"buffer": "y", "equals": "x"}], "outputs": {"z": "z.npy"})",
        R"("checks": [{"buffer": "y", "equals": "x"}, {"buffer": "z", "equals": "f"}])"}) {
    SCOPED_TRACE(rest);
    write_kernel("y[i] = x[i]; z[i] = f * P", rest);
    expect_nothing_stored("\"z\" holds only zeros");
  }
}

TEST_P(Evidence, AnOutputThatNoCheckCoversMustMatchTheDefaults) {
  write_kernel("y[i] = x[i]; z[i] = P",
               R"("checks": [{"buffer": "y", "equals": "i + 1"}], "outputs": {"z": "z.npy"})");
  EXPECT_EQ(outcomes_of_tuning(), second_is_wrong);
}

TEST_P(Evidence, InputsWorkspacesAndFlagsThatAreCheckedForZeroDoNoHarm) {
  for (const std::string_view rest :
       {y_is_output,
        std::string_view(
            R"("checks": [{"buffer": "y", "equals": "i + 1"}, {"buffer": "z", "equals": 0}])")}) {
    write_kernel("y[i] = x[i]", rest);
    EXPECT_EQ(outcomes_of_tuning(), both_are_right);
  }
}

TEST_P(Evidence, ALaterStepCanNeitherHideZerosNorMakeThem) {
  const std::string out = R"("outputs": {"w": "w.npy"})";
  write_kernel("y[i] = f * P", out,
               R"(STEP, {"op": "vector.add", "args": {"a": "x", "b": "y", "out": "w"},
                         "launch": {"block": 32}})");
  expect_nothing_stored("\"y\" holds only zeros");
  write_kernel("y[i] = 5", out,
               R"(STEP, {"op": "vector.add_constant", "args": {"x": "y", "value": -5, "out": "w"},
                         "launch": {"block": 32}})");
  expect_nothing_stored(R"("w", by which "y" is verified)");
}

TEST_P(Evidence, ALatePassOfARepeatMayGiveIt) {
  write_kernel("z[i] += 1; if (z[i] == 7) y[i] = P", y_is_output,
               R"({"repeat": 9, "steps": [STEP]})");
  EXPECT_EQ(outcomes_of_tuning(), second_is_wrong);
}

TEST_P(Evidence, AnOpNeedsItToo) {
  write_job(R"({"op": "vector.add_constant", "args": {"x": "x", "value": 0, "out": "x"}})");
  expect_nothing_stored("leaves \"x\" as it was");
  write_job(R"({"op": "knobs.moody", "args": {"x": "x", "out": "y"},
                "tune": {"params": {"mood": [1, 7]}}})");
  expect_nothing_stored("writes nothing to \"y\"");
  scratch.write("job.json", fmt::format(R"({{"buffers": {{"x": {{"shape": 8, "fill": 0}}}},
                                            "steps": [{}]}})",
                                        geared));
  expect_nothing_stored("\"y\" holds only zeros");
}

TEST_P(Evidence, AResultThatALaterOpOverwritesIsVerifiedBeforeThat) {
  write_job(R"({"op": "knobs.moody", "args": {"x": "x", "out": "y"},
                "tune": {"params": {"mood": [0, 1]}}},
               {"op": "knobs.loud", "args": {"x": "x", "out": "y"}})",
            y_is_doubled);
  EXPECT_EQ(outcomes(passing("tune")["steps"][0], "mood")["1"], "correctness");
}

TEST_P(Evidence, TheOtherStepsAreStillTuned) {
  write_job(R"({"op": "vector.add_constant", "args": {"x": "x", "value": 0, "out": "x"}},)" +
                std::string(geared),
            y_is_doubled);
  const Outcome outcome = on_job("tune", {"--html", "page.html"});
  EXPECT_THAT(outcome, exits_with(1));
  EXPECT_THAT(outcome.json()["steps"][0]["unverifiable"], testing::HasSubstr("as it was"));
  EXPECT_THAT(stored_files(".json"), testing::SizeIs(1));
}

TEST_P(Evidence, AT1FileOfZerosStoresNothing) {
  scratch.write("k.cu", "__global__ void k(float* x) { x[threadIdx.x] *= P; }");
  scratch.write("job.json", R"({
    "ConfigurationSpace": {"TuningParameters": [{"Name": "P", "Type": "int", "Values": "[2, 3]"}]},
    "KernelSpecification": {"KernelName": "k", "KernelFile": "k.cu",
      "GlobalSize": {"X": "1"}, "LocalSize": {"X": "4"},
      "Arguments": [{"Name": "x", "Type": "float", "MemoryType": "Vector", "Size": 4,
                     "FillType": "Constant", "FillValue": 0}]}})");
  expect_nothing_stored("\"x\" holds only zeros");
}

KERNDOCK_ON_EVERY_DEVICE(Evidence);

}  // namespace
}  // namespace kerndock::test
