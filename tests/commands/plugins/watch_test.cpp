#include <csignal>

#include "commands/plugins/fixtures.hpp"

namespace kerndock::test {
namespace {

using namespace std::chrono_literals;
using testing::Not;

class Watch : public PluginTest {
 protected:
  Process watch(Words more = {"--json"}) const {
    more.insert(more.begin(), {"watch", "job.json", "--device", "emu"});
    return start(more);
  }

  /// Whether no report comes, in many times as long as watch takes to notice a change.
  static bool stays_quiet(Process& watcher) { return !watcher.read_line(300ms); }
};

TEST_F(Watch, RunsAgainWhenTheJobAnInputOrThePluginChangesAndOnlyThen) {
  Json job = job_for("p.add");
  job["buffers"]["x"] = {{"dtype", "int32"}, {"file", "x.bin"}};
  job["checks"][0]["equals"] = "10 + amount";
  install("add_1");
  put("x.bin", std::string("\x0a\0\0\0", 4));
  put("job.json", job.dump());
  Process watcher = watch();
  EXPECT_THAT(next_report(watcher), passes());

  install("add_2");
  EXPECT_THAT(next_report(watcher), exits_with(1));
  put("x.bin", std::string("\x09\0\0\0", 4));
  EXPECT_THAT(next_report(watcher), passes());
  job["vars"]["amount"] = 5;
  put("job.json", job.dump());
  EXPECT_THAT(next_report(watcher), exits_with(1));

  install("add_1", "plugins/unused.so");
  put("unused.bin", "");
  EXPECT_TRUE(stays_quiet(watcher));
}

TEST_F(Watch, WaitsOutAMissingJobAMistakeAMissingPluginAndACrash) {
  Process watcher = watch();
  EXPECT_THAT(next_report(watcher), is_refused(2, "job.json"));
  put("job.json", "{,}");
  EXPECT_THAT(next_report(watcher), is_refused(2, "line 1"));
  put("job.json", job_for("p.add").dump());
  EXPECT_THAT(next_report(watcher), is_refused(3, "unknown plugin"));
  install("abort_at_load");
  EXPECT_THAT(next_report(watcher), is_refused(4, "SIGABRT"));
  install("add_1");
  EXPECT_THAT(next_report(watcher), passes_quietly());
}

TEST_F(Watch, ALinkThatRemovesAndEmptiesThePluginFirstGivesOneRun) {
  install("add_1");
  put("job.json", job_for("p.add").dump());
  Process watcher = watch();
  EXPECT_THAT(next_report(watcher), passes());
  fs::remove(scratch / "plugins/p.so");
  EXPECT_TRUE(stays_quiet(watcher));
  put("plugins/p.so", "");
  EXPECT_TRUE(stays_quiet(watcher));
  install("add_2");
  EXPECT_THAT(next_report(watcher), exits_with(1));
}

TEST_F(Watch, AChangeDuringARunIsNotMissed) {
  install("add_1");
  put("job.json", job_for("p.hold", 2).dump());
  Process watcher = watch();
  wait_until_held();
  install("add_2");
  scratch.write("release", "");
  EXPECT_THAT(next_report(watcher), exits_with(1));
  EXPECT_THAT(next_report(watcher), passes());
}

TEST_F(Watch, AnOutputThatReplacesAnInputStartsNoLoop) {
  install("add_1");
  put("x.bin", "aaaa");
  put("job.json", R"({
    "buffers": {"x": {"dtype": "int32", "file": "x.bin"}},
    "steps": [{"op": "p.add", "args": {"x": "x", "out": "y"}}],
    "outputs": {"y": "./x.bin"}})");
  Process watcher = watch();
  EXPECT_THAT(next_report(watcher), passes());
  EXPECT_TRUE(stays_quiet(watcher));
  EXPECT_EQ(read("x.bin"), "baaa");
  put("x.bin", "kkkk");
  EXPECT_THAT(next_report(watcher), passes());
  EXPECT_EQ(read("x.bin"), "lkkk");
}

TEST_F(Watch, EachReportCarriesThePreviousRunsTime) {
  install("add_1");
  put("job.json", job_for("p.add").dump());
  Process watcher = watch();
  const Json first = next_report(watcher).json();
  EXPECT_FALSE(first.contains("previous_ms"));
  install("add_2");
  EXPECT_EQ(next_report(watcher).json().at("previous_ms"), first.at("ms"));
}

TEST_F(Watch, PrintsEachRunsChecksAndItsTimeAgainstThePreviousRun) {
  install("add_2");
  put("job.json", job_for("p.add").dump());
  Process watcher = watch({});
  const auto read_run = [&] {
    std::string text;
    while (const auto line = watcher.read_line()) {
      text += *line + '\n';
      if (line->starts_with("passed") || line->starts_with("FAILED")) break;
    }
    return text;
  };
  EXPECT_THAT(read_run(), testing::AllOf(mentions("check y", "FAILED"), Not(mentions("previous"))));
  install("add_1");
  EXPECT_THAT(read_run(), mentions("check y", "passed, 1000 elements", "against the previous run"));
  watcher.send_signal(SIGINT);
  EXPECT_EQ(watcher.wait().status, 128 + SIGINT);
}

}  // namespace
}  // namespace kerndock::test
