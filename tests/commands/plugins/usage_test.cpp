#include "commands/plugins/fixtures.hpp"

namespace kerndock::test {
namespace {

using Usage = CommandTest;

TEST_F(Usage, HelpNamesEveryCommand) {
  const Outcome help = kerndock({"--help"});
  for (const std::string command : {"run", "watch", "serve", "exec", "profile", "bench", "compare",
                                    "tune", "plugins", "devices", "doctor", "validate", "new"}) {
    EXPECT_THAT(help, passes("\n  " + command + ' '));
  }
  EXPECT_THAT(kerndock({"validate", "--help"}), passes("PLUGIN", "--timeout", "--device"));
  EXPECT_THAT(kerndock({"--version"}).out, testing::MatchesRegex("kerndock [0-9.]+\n"));
}

TEST_F(Usage, AMistakeIsNamedAndEndsWithStatusTwo) {
  for (const auto& [words, message] : std::vector<std::pair<Words, Words>>{
           {{}, {"run, watch", "kerndock --help"}},
           {{"serv"}, {"unknown command \"serv\"", "did you mean \"serve\""}},
           {{"watch"}, {"JOB", "kerndock watch --help"}},
           {{"watch", "a.json", "b.json"}, {"b.json"}},
           {{"validate"}, {"PLUGIN"}},
           {{"devices", "--fast"}, {"--fast", "kerndock devices --help"}},
           {{"serve", "--device", "gpu"}, {"unknown device \"gpu\"", "cuda:N"}},
           {{"serve", "--timeout", "0"}, {"--timeout", "more than 0"}},
           {{"serve", "--timeout", "soon"}, {"--timeout", "soon"}},
           {{"serve", "--memory-limit", "-1"}, {"--memory-limit -1", "1.5GiB"}},
           {{"serve", "--memory-limit", "1,5GiB"}, {"--memory-limit 1,5GiB"}},
           {{"compare", "a", "b", "--threshold", "nan"}, {"--threshold nan", "percentage"}},
           {{"tune", "a", "--budget", "2.5"}, {"--budget 2.5", "whole number"}},
           {{"serve", "--set", "n"}, {"--set n", "="}},
           {{"plugins", "--plugin-dir", ""}, {"--plugin-dir"}},
           {{"plugins", "--log-level", "loud"}, {"loud", "debug"}}}) {
    const Outcome outcome = kerndock(words);
    EXPECT_THAT(outcome, is_refused(2, message)) << testing::PrintToString(words);
    EXPECT_EQ(outcome.out, "");
  }
}

TEST_F(Usage, ASizeMayHaveAFractionAnExponentAndAUnit) {
  const std::string job = R"({"buffers": {"x": {"dtype": "uint8", "shape": [1536]}},
                              "steps": [{"op": "core.fill", "args": {"x": "x", "value": 1}}]})";
  for (const auto& [size, streams] : std::map<std::string, bool>{
           {"1.5KiB", false}, {"1.5 kB", true}, {"1.536e3", false}, {"1535B", true}}) {
    const Outcome outcome = run_job(job, {"--memory-limit", size});
    EXPECT_THAT(outcome, passes()) << size;
    EXPECT_EQ(outcome.json()["streamed"], streams) << size;
  }
}

TEST_F(Usage, NoFlagWritesOverTheJobTheRecordOrAnotherFlagsFile) {
  scratch.write("mine.json", "{}");
  for (const Words& words :
       std::vector<Words>{{"bench", "mine.json", "--out", "./mine.json"},
                          {"bench", "other.json", "--out", "mine.json", "--html", "mine.json"},
                          {"run", "other.json", "mine.json", "--trace", scratch / "mine.json"},
                          {"run", "a.json", "--suppressions", "mine.json", "--trace", "mine.json"},
                          {"tune", "--replay", "mine.json", "--t4", "mine.json"}}) {
    EXPECT_THAT(kerndock(words), is_refused(2, "mine.json", "would write over"));
    EXPECT_EQ(read("mine.json"), "{}");
  }
}

TEST_F(Usage, UnderJsonAMistakeIsAReportToo) {
  const Json report = kerndock({"watch", "--json"}).json();
  EXPECT_EQ(report["status"], "error");
  EXPECT_THAT(report["error"]["message"].dump(), mentions("JOB"));
}

TEST_F(Usage, AMissingTemporaryFolderIsNamed) {
  environment["TMPDIR"] = (scratch / "gone").string();
  EXPECT_THAT(kerndock({"plugins"}), is_refused(2, "gone", "TMPDIR"));
}

TEST_F(Usage, AGpuThatIsNotThereIsRefused) {
  EXPECT_THAT(run_job("{}", {"--device", "cuda:99"}), is_refused(4, "cuda:99 is not available"));
}

}  // namespace
}  // namespace kerndock::test
