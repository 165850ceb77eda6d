#include <regex>

#include "support/command.hpp"

namespace kerndock::test {
namespace {

using Timeline = DeviceTest;

TEST_P(Timeline, ATraceHasEachRunOfEachStepUnderItsOwnName) {
  ASSERT_THAT(
      run_job(R"({"buffers": {"u": {"shape": 4, "fill": "i"}}, "steps": [{"repeat": 2, "steps": [
    {"name": "é \"</b>", "op": "core.copy", "args": {"x": "u", "out": "v"}}]}]})",
              {"--trace", "t/trace.json"}),
      passes());
  std::map<std::string, int> spans;
  const nlohmann::json trace = nlohmann::json::parse(read("t/trace.json"));
  for (const nlohmann::json& event : trace["traceEvents"]) {
    if (event["ph"] == "X" && event["dur"] >= 0) ++spans[event["name"]];
  }
  EXPECT_EQ(spans["é \"</b>"], 2);
  EXPECT_EQ(spans["loading \"u\""], 1);
  EXPECT_EQ(spans["plan"], 1);
}

KERNDOCK_ON_EVERY_DEVICE(Timeline);

class Progress : public CommandTest {
 protected:
  Progress() {
    scratch.write("job.json", R"({"buffers": {"u": {"shape": 1}}, "steps": [{"repeat": 8, "steps": [
      {"op": "waits.sleeps", "args": {"x": "u", "milliseconds": 110, "out": "v"}}]}]})");
  }

  std::vector<std::string> words{command_path(),
                                 "run",
                                 "job.json",
                                 "--device",
                                 "emu",
                                 "--plugin-dir",
                                 built("tests/commands/plugins/fixtures")};
};

TEST_F(Progress, OnATerminalABarGrowsBesideTheStepAndIsGoneBeforeTheReport) {
  words.insert(words.begin(), {"python3", "-c", "import pty, sys; pty.spawn(sys.argv[1:])"});
  const std::string screen = run_program(words).out;
  const std::regex bar(R"(\r\x1b\[K\[(#*) *\] +(\d+)% steps\[0\]\.steps\[0\] \(waits\.sleeps\))");
  std::vector<int> percents;
  std::string rest = screen;
  for (std::smatch found; std::regex_search(rest, found, bar); rest = found.suffix()) {
    percents.push_back(std::stoi(found[2]));
    EXPECT_NEAR(found.length(1) / 24.0, percents.back() / 100.0, 0.01);
  }
  ASSERT_GE(percents.size(), 2U) << screen;
  EXPECT_TRUE(std::ranges::is_sorted(percents));
  EXPECT_EQ(percents.back(), 88);  // seven passes of eight
  EXPECT_THAT(rest, testing::StartsWith("\r\x1b[Kjob.json on emu"));
  EXPECT_THAT(rest, mentions("passed in"));
}

TEST_F(Progress, ElsewhereThereIsNoBar) {
  const Outcome outcome = run_program(words);
  EXPECT_THAT(outcome, passes());
  EXPECT_EQ(outcome.err, "");
}

}  // namespace
}  // namespace kerndock::test
