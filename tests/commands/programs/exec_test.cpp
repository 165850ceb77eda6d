#include <csignal>
#include <set>

#include "program_test.hpp"

namespace kerndock::test {
namespace {

using testing::IsEmpty;

class Exec : public ProgramTest {
 protected:
  Outcome exec(std::vector<std::string> options, const std::vector<std::string>& words) const {
    options.insert(options.begin(), "exec");
    options.emplace_back("--");
    options.insert(options.end(), words.begin(), words.end());
    return kerndock(options);
  }

  Outcome mistake(const std::string& scenario, std::vector<std::string> options = {}) const {
    return exec(std::move(options), {foreign("mistakes"), scenario});
  }

  nlohmann::json report() const { return nlohmann::json::parse(read("report.json")); }
};

TEST_F(Exec, RunsAProgramWithAStaticOrASharedRuntimeAndAddsNoText) {
  for (const char* program : {"mistakes", "mistakes_shared"}) {
    const Outcome outcome = exec({"--sanitize"}, {foreign(program), "nothing_wrong"});
    EXPECT_THAT(outcome, passes());
    EXPECT_EQ(outcome.out, "hello from thread 0\nhello from thread 1\nnothing_wrong has ended\n");
    EXPECT_THAT(outcome.err, IsEmpty());
  }
}

TEST_F(Exec, RunsALibraryThatIsLoadedLater) {
  for (const char* library : {"legacy.so", "legacy_shared.so"}) {
    EXPECT_THAT(exec({}, {foreign("loads_later"), foreign(library)}), passes("status 0, last 6"));
  }
}

TEST_F(Exec, LeavesTheProgramItsInputItsArgumentsAndItsStatus) {
  Process process =
      start({"exec", "--", "sh", "-c", R"(read line; echo "$line $1"; exit 7)", "sh", "--json"});
  process.write_line("typed");
  EXPECT_THAT(process.wait(), exits_with(7, {"typed --json"}));
  EXPECT_THAT(mistake("own_status"), exits_with(42));
}

TEST_F(Exec, FindsARaceOnlyWhenSanitizing) {
  EXPECT_THAT(mistake("race"), passes());
  EXPECT_THAT(mistake("race", {"--sanitize"}), is_refused(1, "mistakes.cu:", "race", "cells"));
}

TEST_F(Exec, ReportsTheFindingsOfAllChildProcessesAsOne) {
  const Outcome outcome =
      exec({"--sanitize", "--report", "report.json"},
           {"sh", "-c", R"("$0" race; "$0" race; "$0" overrun)", foreign("mistakes")});
  EXPECT_THAT(outcome, exits_with(1));
  std::multiset<std::string> kinds;
  const nlohmann::json written = report();
  for (const nlohmann::json& finding : written["findings"])
    kinds.insert(finding["kind"].get<std::string>());
  EXPECT_EQ(kinds.count("race"), 1);
  EXPECT_EQ(kinds.count("out_of_bounds"), 1);
  EXPECT_EQ(written["program_status"], 0);
}

TEST_F(Exec, WritesItsReportAfterACrash) {
  EXPECT_THAT(mistake("race_then_crash", {"--sanitize", "--report", "report.json"}),
              exits_with(128 + SIGABRT));
  EXPECT_THAT(report()["findings"].dump(), mentions("race"));
}

TEST_F(Exec, FailsAProgramThatNeverNoticesItsKernelsFault) {
  EXPECT_THAT(mistake("overrun"), is_refused(1, "out-of-bounds", "cudaMallocManaged"));
  EXPECT_THAT(mistake("unnoticed_assertion"), is_refused(1, "value != 0"));
}

TEST_F(Exec, FailsAProgramThatNeverNoticesThatItsLaunchWasRefused) {
  EXPECT_THAT(mistake("unchecked_launch"), is_refused(1, "launch was refused", "greet", "2000"));
  EXPECT_THAT(mistake("launch_on_the_stream_of_another_gpu", {"--gpus", "2"}),
              is_refused(1, "launch was refused", "another GPU"));
}

TEST_F(Exec, KeepsTheClusterOfAKernelNodeThatGetsNewParameters) {
  EXPECT_THAT(mistake("new_parameters_keep_a_cluster", {"--arch", "sm_90"}), passes("has ended"));
}

TEST_F(Exec, FaultsOnAMisalignedMatrixTile) {
  EXPECT_THAT(mistake("misaligned_tile"),
              exits_with(1, {"misaligned_tile has ended", "misaligned"}));
}

TEST_F(Exec, NamesACallThatEmuLacksEvenIfTheProgramIgnoresIt) {
  EXPECT_THAT(mistake("unoffered_call"), is_refused(3, "cudaIpcGetMemHandle"));
}

TEST_F(Exec, NamesTheRemedyForAStrippedRuntimeAndForMachineCode) {
  EXPECT_THAT(exec({}, {foreign("mistakes_stripped"), "unchecked_launch"}),
              is_refused(3, "mistakes_stripped", "symbol table", "-cudart shared"));
  EXPECT_THAT(exec({}, {foreign("loads_later"), foreign("legacy_machine_code.so")}),
              is_refused(3, "legacy_machine_code.so", "machine code", "code=compute_80"));
}

TEST_F(Exec, EndsAProgramAndItsChildrenAtTheTimeout) {
  EXPECT_THAT(exec({"--timeout", "0.3"}, {"sh", "-c", R"("$0" hang; true)", foreign("mistakes")}),
              is_refused(4, "timed out"));
}

TEST_F(Exec, PresentsSeveralGpus) {
  EXPECT_THAT(exec({"--gpus", "2"}, {foreign("features"), "two_gpus"}), passes("has ended"));
}

TEST_F(Exec, FailsTheGuidesProjectUnderCTestOnceItsBarrierIsDeleted) {
  std::filesystem::copy(source_folder() / "configs/ci", scratch / "project");
  const auto build_and_test = [&] {
    EXPECT_THAT(run_program({KERNDOCK_CMAKE, "--build", "build"}), passes());
    return exec({"--sanitize"}, {KERNDOCK_CTEST, "--test-dir", "build"});
  };
  ASSERT_THAT(run_program({KERNDOCK_CMAKE, "-S", "project", "-B", "build"}), passes());
  EXPECT_THAT(build_and_test(), passes("100% tests passed"));
  std::string source = read("project/reverse_test.cu");
  scratch.write("project/reverse_test.cu", source.insert(source.find("__syncthreads"), "// "));
  const Outcome with_lines = build_and_test();
  EXPECT_THAT(with_lines, exits_with(1, {"100% tests passed", "reverse_test.cu:9: race"}));
  EXPECT_THAT(with_lines.err, testing::Not(mentions("-lineinfo")));
  std::string project = read("project/CMakeLists.txt");
  scratch.write("project/CMakeLists.txt", project.replace(project.find("-lineinfo"), 9, "-O2"));
  EXPECT_THAT(build_and_test(), exits_with(1, {"PTX:", "compile with -lineinfo"}));
}

TEST_F(Exec, RefusesAMissingProgramAndBadOptions) {
  EXPECT_THAT(exec({}, {"./missing"}), is_refused(2, "./missing"));
  EXPECT_THAT(kerndock({"exec"}), exits_with(2));
  EXPECT_THAT(exec({"--gpus", "0"}, {"true"}), is_refused(2, "--gpus"));
  EXPECT_THAT(exec({"--arch", "sm_20"}, {"true"}), is_refused(2, "--arch"));
}

}  // namespace
}  // namespace kerndock::test
