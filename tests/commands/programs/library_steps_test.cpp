#include <fmt/core.h>

#include "program_test.hpp"

namespace kerndock::test {
namespace {

class LibrarySteps : public ProgramDeviceTest {
 protected:
  static constexpr std::string_view scale =
      R"j("function": "int scale(float* a, unsigned n, int block)")j";
  static constexpr std::string_view scale_on_device =
      R"j("function": "void scale_on_device(const float*, float*, unsigned, int)")j";

  LibrarySteps() { use("legacy.so"); }

  void use(const std::string& library) const {
    std::filesystem::copy_file(foreign(library), scratch / "old.so",
                               std::filesystem::copy_options::overwrite_existing);
  }

  /// Makes a job of one step, on "a", which is 0, 1, ... 63, and "b", which is zeros.
  static std::string job_with(std::string_view function, std::string_view keys,
                              std::string_view check = "") {
    return fmt::format(R"({{"buffers": {{"a": {{"shape": 64, "fill": "i"}}, "b": {{"shape": 64}}}},
                            "steps": [{{"library": "old.so", {}, {}}}], "checks": [{}]}})",
                       function, keys, check);
  }
};
KERNDOCK_ON_EVERY_DEVICE(LibrarySteps);

constexpr std::string_view a_is_doubled = R"({"buffer": "a", "equals": "2 * i"})";

TEST_P(LibrarySteps, PassHostArraysWithEitherKindOfRuntime) {
  for (const char* library : {"legacy.so", "legacy_shared.so"}) {
    // emu takes the shared runtime over only if no GPU is visible.
    if (library == std::string_view("legacy_shared.so") && on_emu() && has_gpu()) continue;
    use(library);
    const Outcome outcome =
        run_job(job_with(scale, R"j("args": ["a", "size(a)", 32])j", a_is_doubled));
    EXPECT_THAT(outcome, passes());
    EXPECT_EQ(outcome.json()["steps"][0]["name"], "scale");
  }
}

TEST_P(LibrarySteps, PassDeviceMemoryWhereAsked) {
  EXPECT_THAT(
      run_job(
          job_with(
              scale_on_device,
              R"("args": [{"buffer": "a", "on": "device"}, {"buffer": "b", "on": "device"}, 64, 32])",
              R"({"buffer": "b", "equals": "2 * i"})"),
          {"--sanitize"}),
      passes());
}

TEST_P(LibrarySteps, PassEveryKindOfNumberAndKeepTheResult) {
  EXPECT_THAT(
      run_job(job_with(
          R"j("function": "double mix(int8_t, float, uint64_t, double, short, bool, const int*)")j",
          R"("args": [-1, 0.5, 3, 4, -5, true, null], "result": "sum")",
          R"({"buffer": "sum", "equals": -45695.25})")),
      passes());
}

TEST_P(LibrarySteps, FailOnAnErrorCodeUnlessABufferTakesIt) {
  EXPECT_THAT(run_job(job_with(scale, R"("args": ["a", 64, 2000])")),
              is_refused(4, "steps[0]", "it returned"));
  EXPECT_THAT(run_job(job_with(scale, R"("args": ["a", 64, 2000], "result": "code")",
                               R"j({"buffer": "code", "equals": "max(code, 1)"})j")),
              passes());
}

TEST_P(LibrarySteps, FailForALaunchThatTheFunctionNeverChecked) {
  EXPECT_THAT(
      run_job(job_with(
          scale_on_device,
          R"("args": [{"buffer": "a", "on": "device"}, {"buffer": "b", "on": "device"}, 64, 2000])")),
      is_refused(4, "reports no error"));
}

TEST_P(LibrarySteps, SurviveAResetOfTheDevice) {
  EXPECT_THAT(run_job(job_with(R"j("function": "int scale_and_reset(float*, unsigned)")j",
                               R"("args": ["a", 64])", a_is_doubled)),
              passes());
}

TEST_P(LibrarySteps, ShareTheLibrarysVariablesWithinAJobAndNotBetweenJobs) {
  scratch.write("job.json", R"j({"steps": [
      {"library": "old.so", "function": "void count_calls()"},
      {"repeat": 3, "steps": [{"library": "./old.so", "function": "int count_calls(void)", "result": "n"}]}],
    "checks": [{"buffer": "n", "equals": 4}]})j");
  EXPECT_THAT(kerndock({"run", "job.json", "job.json", "--device", device()}), passes());
}

TEST_P(LibrarySteps, NoticeWritesOutsideAHostArrayAndThroughConst) {
  EXPECT_THAT(
      run_job(job_with(R"j("function": "void count_into(float*, int)")j", R"("args": ["a", 65])")),
      is_refused(4, "outside \"a\""));
  EXPECT_THAT(run_job(job_with(R"j("function": "void count_into(const float*, int)")j",
                               R"("args": ["a", 64])")),
              is_refused(4, "\"a\"", "const"));
}

TEST_P(LibrarySteps, AreTimedAndTunedOverTheirArguments) {
  scratch.write(
      "job.json",
      job_with(scale,
               R"("args": ["a", 64, "block"], "tune": {"params": {"block": [32, 64, 2048]}})",
               a_is_doubled));
  EXPECT_THAT(kerndock({"bench", "job.json", "--device", device()}), passes("scale"));
  EXPECT_THAT(kerndock({"tune", "job.json", "--device", device()}), passes("block"));
  const nlohmann::json report =
      kerndock({"run", "job.json", "--json", "--device", device()}).json();
  EXPECT_EQ(report["steps"][0]["tuned"], true);
  EXPECT_THAT(report["steps"][0]["config"]["block"].get<int>(), testing::AnyOf(32, 64));
}

TEST_P(LibrarySteps, NameAMistakeBeforeAnyCodeRuns) {
  const auto planned = [&](std::string_view function, std::string_view keys) {
    return run_job(job_with(function, keys), {"--dry-run"});
  };
  EXPECT_THAT(planned(scale, R"("args": ["a", 64])"), is_refused(2, "3 arguments", "unsigned n"));
  EXPECT_THAT(planned(scale, R"("args": [64, "a", 32])"),
              is_refused(2, "args[0]", "function takes float* a"));
  EXPECT_THAT(planned(R"j("function": "int scale(double*)")j", R"("args": ["a"])"),
              is_refused(2, "float32", "float64"));
  EXPECT_THAT(planned(R"j("function": "int scael()")j", R"("args": [])"),
              is_refused(3, "did you mean \"scale\""));
  EXPECT_THAT(planned(R"j("function": "int mangled(int)")j", R"("args": [1])"),
              is_refused(3, "extern \"C\""));
  EXPECT_THAT(planned(R"j("function": "bool count_calls()")j", R"("args": [])"),
              is_refused(2, "bool", "\"result\""));
  EXPECT_THAT(planned(scale, R"("args": ["a", 64, 32], "result": "b")"),
              is_refused(2, "one int32"));
  EXPECT_THAT(planned(scale_on_device, R"("args": ["a", {"buffer": "a", "on": "device"}, 64, 32])"),
              is_refused(2, "on the host and on the device"));
  std::filesystem::remove(scratch / "old.so");
  EXPECT_THAT(planned(scale, R"("args": ["a", 64, 32])"), is_refused(3, "old.so"));
}

TEST_P(LibrarySteps, AStrippedLibraryNeedsAGpu) {
  use("legacy_stripped.so");
  EXPECT_THAT(run_job(job_with(scale, R"("args": ["a", 64, 32])", a_is_doubled)),
              on_emu() ? is_refused(3, "symbol table", "-cudart shared") : passes());
}

TEST_P(LibrarySteps, TheExampleBuildsAndPasses) {
  std::filesystem::copy(source_folder() / "configs/library", scratch / "library");
  ASSERT_THAT(run_program({KERNDOCK_NVCC, "-shared", "-Xcompiler", "-fPIC", "-arch=compute_75",
                           "library/calculate.cu", "-o", "library/calculate.so"}),
              passes());
  EXPECT_THAT(kerndock({"run", "library/job.json", "--sanitize", "--device", device()}), passes());
}

using LibraryStepsOnEmu = LibrarySteps;
KERNDOCK_ON_EMU(LibraryStepsOnEmu);

TEST_P(LibraryStepsOnEmu, FindARaceAndAHostPointerInAKernel) {
  EXPECT_THAT(run_job(job_with(R"j("function": "void racy(float*)")j",
                               R"("args": [{"buffer": "a", "on": "device"}])"),
                      {"--sanitize"}),
              exits_with(1, {"race", "legacy.cu"}));
  EXPECT_THAT(run_job(job_with(scale_on_device, R"("args": ["a", "b", 64, 32])")),
              is_refused(4, "legacy.cu:"));
}

}  // namespace
}  // namespace kerndock::test
