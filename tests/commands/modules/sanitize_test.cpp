#include "commands/modules/module_test.hpp"

namespace kerndock::test {
namespace {

class Sanitize : public ModuleTest {
 protected:
  /// `body` is line 2 of a kernel that 64 threads run on "x", of 65 floats.
  Outcome run_body(std::string_view body, std::string_view fill = "0",
                   std::vector<std::string> more = {"--sanitize"}) const {
    scratch.write(
        "k.cu",
        fmt::format("__global__ void k(float* x) {{ const int t = threadIdx.x;\n{}\n}}", body));
    return run_job(
        fmt::format(
            R"({{"buffers": {{"x": {{"shape": 65, "fill": "{}"}}}}, "outputs": {{"x": "x.npy"}},
      "steps": [{{"module": "k.cu", "kernel": "k", "args": ["x"], "launch": {{"grid": 1, "block": 64}}}}]}})",
            fill),
        std::move(more));
  }

  /// Expects a failed job with this first finding. Only emu knows the finding's file and line.
  void expect_finding(const Outcome& outcome, std::string_view kind,
                      const std::string& words) const {
    ASSERT_THAT(outcome, exits_with(1));
    const nlohmann::json finding = outcome.json()["findings"][0];
    EXPECT_EQ(outcome.json()["status"], "failed");
    EXPECT_EQ(finding["kind"], kind);
    EXPECT_THAT(finding["message"].get<std::string>(), mentions("steps[0] (k in k.cu)", words));
    EXPECT_THAT(finding["file"].get<std::string>(), testing::EndsWith(on_emu() ? "k.cu" : ""));
    EXPECT_EQ(finding["line"], on_emu() ? 2 : 0);
  }
};

TEST_P(Sanitize, CorrectCodeHasNoFindingAndItsBuffersAreAligned) {
  const Outcome outcome = run_body(R"(__shared__ float s[64]; s[t] = t; __syncthreads();
    atomicAdd(x + 64, s[63 - t]); x[t] = 1; if (reinterpret_cast<size_t>(x) % 16) __trap();)");
  ASSERT_THAT(outcome, passes());
  EXPECT_EQ(outcome.json().at("findings"), nlohmann::json::array());
}

TEST_P(Sanitize, AWriteJustPastTheEndIsFound) {
  expect_finding(run_body("x[t + 2] = 1;"), "out_of_bounds", "\"x\"[65]");
}

TEST_P(Sanitize, AWriteJustBeforeTheStartIsFound) {
  expect_finding(run_body("x[t - 1] = 1;"), "out_of_bounds", "\"x\"[-1]");
}

TEST_P(Sanitize, AReadPastTheSlackIsFoundAndTheNextJobRuns) {
  expect_finding(run_body("x[t] = x[t + 68];"), "out_of_bounds",
                 on_emu() ? "\"x\"[68]" : "outside every buffer");
  const Outcome both = kerndock({"run", "job.json", (source_folder() / "configs/converge.json"),
                                 "--sanitize", "--json", "--device", device()});
  ASSERT_THAT(both, exits_with(1));
  EXPECT_EQ(both.lines().at(1)["status"], "passed");
}

TEST_P(Sanitize, AMisalignedAccessIsFound) {
  expect_finding(run_body("if (t == 1) *reinterpret_cast<double*>(x + t) = 1;"), "misaligned", "");
}

KERNDOCK_ON_EVERY_DEVICE(Sanitize);

using SanitizeOnEmu = Sanitize;

TEST_P(SanitizeOnEmu, OutOfBoundsIsAnErrorWithoutTheFlag) {
  EXPECT_THAT(run_body("x[t + 2] = 1;", "0", {}), is_refused(4, "k.cu:2", "\"x\"[65]"));
  EXPECT_FALSE(exists(scratch / "x.npy"));
}

TEST_P(SanitizeOnEmu, AMissingBarrierIsARace) {
  expect_finding(
      run_body("__shared__ float s[64]; s[t] = 0; __syncthreads(); s[t] = t; x[t] = s[63 - t];"),
      "race", "thread");
}

TEST_P(SanitizeOnEmu, UninitialisedSharedMemoryIsFound) {
  expect_finding(run_body("__shared__ float s[65]; s[t] = t; __syncthreads(); x[t] = s[t + 1];"),
                 "uninitialized", "[64]");
}

TEST_P(SanitizeOnEmu, AReadOfAnUndefinedBufferIsFound) {
  expect_finding(run_body("x[t] += 1;", "undefined"), "uninitialized", "\"x\"[0]");
}

TEST_P(SanitizeOnEmu, AnOutputWithAnUnwrittenElementIsFound) {
  EXPECT_THAT(run_body("x[t] = 1;", "undefined"),
              exits_with(1, {"uninitialized", "[64], which no step wrote"}));
  EXPECT_THAT(run_body("x[t] = x[64] = 1;", "undefined"), passes());
}

TEST_P(SanitizeOnEmu, ABarrierThatSomeThreadsPassByIsFound) {
  expect_finding(run_body("if (t % 2) { x[t] = 1; __syncthreads(); } else { __syncthreads(); x[t] "
                          "= 2; __syncthreads(); }"),
                 "divergent_barrier", "");
}

TEST_P(SanitizeOnEmu, TheRaceExampleIsReportedAndItsFixIsClean) {
  const std::vector<std::string> command{"run", source_folder() / "configs/race.json", "--device",
                                         "emu", "--sanitize"};
  EXPECT_THAT(kerndock(command), exits_with(1, {"race.cu:6: race", "\"out\"["}));
  std::vector<std::string> fixed = command;
  fixed.insert(fixed.end(), {"--set", "kernel=number_fixed"});
  EXPECT_THAT(kerndock(fixed), passes());
}

KERNDOCK_ON_EMU(SanitizeOnEmu);

}  // namespace
}  // namespace kerndock::test
