#include <csignal>
#include <set>

#include "commands/plugins/fixtures.hpp"

namespace kerndock::test {
namespace {

using namespace std::chrono_literals;
using testing::Not;

using Serve = PluginTest;

TEST_F(Serve, AnswersEachLineInOrderUnderItsIdAndEndsWithItsInput) {
  install("add_1");
  Process server = serve();
  const Json ids = Json::parse(R"([7, "seven", {"any": ["json"]}, null])");
  for (const Json& id : ids) {
    server.write_line(Json{{"id", id}, {"job", job_for("p.add", id == "seven" ? 9 : 1)}}.dump());
    server.write_line(" \r");
  }
  const Outcome outcome = server.wait();
  ASSERT_THAT(outcome, passes());
  const std::vector<Json> reports = outcome.lines();
  ASSERT_EQ(reports.size(), ids.size());
  for (size_t index = 0; index < ids.size(); ++index) {
    EXPECT_EQ(reports[index].at("id"), ids[index]);
    EXPECT_EQ(reports[index].at("status"), index == 1 ? "failed" : "passed");
  }
}

TEST_F(Serve, RefusesABadRequestUnderItsIdAndGoesOn) {
  struct Case {
    std::string line, cause;
    Json id;
  };
  Process server = serve();
  for (const auto& [line, cause, id] :
       std::vector<Case>{{"run job.json", "line 1, column 1", nullptr},
                         {"[1]", "object", nullptr},
                         {"{\"id\": \"\xff\"}", "UTF-8", nullptr},
                         {std::string(100000, '['), "nest", nullptr},
                         {R"({"id": 1})", "\"job\"", 1},
                         {R"({"id": 2, "jbo": {}})", "did you mean \"job\"", 2},
                         {R"({"id": 3, "job": 5})", "a job or the path of one", 3},
                         {R"({"id": 4, "job": "missing.json"})", "missing.json", 4},
                         {R"({"id": 5, "job": {"stpes": []}})", "did you mean \"steps\"", 5},
                         {R"({"job": {"vars": {"a": 1, "a": 2}}, "id": 6})", "repeated", 6},
                         {R"({"id": 7, "job": {}, "set": {"n": 1}})", "\"n\"", 7},
                         {R"({"id": 8, "job": {}, "set": [1]})", "set", 8},
                         {R"({"id": 9, "job": {}, "timeout": 0})", "more than 0 seconds", 9}}) {
    server.write_line(line);
    const Outcome report = next_report(server);
    EXPECT_THAT(report, is_refused(2, cause)) << line.substr(0, 80);
    EXPECT_EQ(report.json().at("id"), id);
  }
  EXPECT_THAT(ask(server, {{"job", Json::object()}}), passes());
}

TEST_F(Serve, ARequestsSettingsBeatTheCommandsAndLastForThatRequestAlone) {
  install("add_2");
  scratch.write("job.json", job_for("p.add", 0).dump());
  Process server = serve({"--set", "amount=1"});
  EXPECT_THAT(ask(server, {{"job", "job.json"}, {"set", {{"amount", 2}}}}), passes());
  EXPECT_THAT(ask(server, {{"job", "job.json"}, {"set", {{"amount", "4 // 2"}}}}), passes());
  const Outcome plain = ask(server, {{"job", "job.json"}});
  EXPECT_THAT(plain, exits_with(1));
  EXPECT_EQ(plain.json()["set"], Json({{"amount", "1"}}));
}

TEST_F(Serve, ARequestsPathsAreRelativeToItsDir) {
  const Json job = Json::parse(R"({
    "vars": {"name": {"text": "default"}},
    "buffers": {"x": {"dtype": "uint8", "file": "in.bin"}},
    "outputs": {"x": "${name}.bin"}})");
  scratch.write("work/in.bin", "abc");
  scratch.write("work/job.json", job.dump());
  Process server = serve();
  EXPECT_THAT(ask(server, {{"job", "job.json"}, {"dir", "work"}}), passes());
  EXPECT_EQ(read("work/default.bin"), "abc");
  EXPECT_THAT(
      ask(server, {{"job", job}, {"dir", "work"}, {"set", {{"name", {{"text", "given"}}}}}}),
      passes());
  EXPECT_EQ(read("work/given.bin"), "abc");
  EXPECT_THAT(ask(server, {{"job", job}}), is_refused(2, "in.bin"));
}

TEST_F(Serve, ADryRunRunsNothing) {
  install("unruly");
  Process server = serve();
  EXPECT_THAT(ask(server, {{"job", job_for("p.abort")}, {"dry_run", true}}), passes());
}

TEST_F(Serve, WhatAPluginPrintsGoesToStandardError) {
  install("add_1");
  Process server = serve();
  EXPECT_THAT(run_on(server, "p.talk"), passes());
  const Outcome rest = server.wait();
  EXPECT_EQ(rest.out, "");
  EXPECT_THAT(rest.err, mentions("a word from the plugin"));
}

class Reload : public PluginDeviceTest {
 protected:
  size_t copies_mapped_by(int worker) const {
    std::ifstream maps("/proc/" + std::to_string(worker) + "/maps");
    std::set<std::string> files;
    for (std::string line; std::getline(maps, line);) {
      if (line.find("/p.so") != line.npos) files.insert(line.substr(line.find('/')));
    }
    return files.size();
  }

  size_t temporary_files() const {
    return std::distance(fs::recursive_directory_iterator(scratch / ".tmp"), {});
  }
};

TEST_P(Reload, APluginDroppedInServesTheNextJobUntilItIsRemoved) {
  Process server = serve({"--plugin-dir", "made_later"});
  EXPECT_THAT(run_on(server, "p.add"), is_refused(3, "unknown plugin"));
  install("add_1");
  EXPECT_THAT(run_on(server, "p.add", 1), passes_quietly());
  install("add_2", "made_later/p.so");
  EXPECT_THAT(run_on(server, "p.add", 2), passes_quietly());
  fs::remove(scratch / "made_later/p.so");
  EXPECT_THAT(run_on(server, "p.add", 1), passes_quietly());
  fs::remove(scratch / "plugins/p.so");
  EXPECT_THAT(run_on(server, "p.add"), is_refused(3, "unknown plugin"));
}

TEST_P(Reload, TheNextJobRunsTheNewFileHoweverItWasWrittenAndInTheSameWorker) {
  const std::array versions{bytes_of("add_1"), bytes_of("add_2")};
  ASSERT_EQ(versions[0].size(), versions[1].size());
  const fs::path file = scratch / "plugins/p.so";
  const auto overwrite = [&](const std::string& bytes) {
    const auto modified = fs::last_write_time(file);
    std::fstream(file, std::ios::in | std::ios::out | std::ios::binary) << bytes;
    fs::last_write_time(file, modified);
  };
  const std::map<std::string, std::function<void(const std::string&)>> ways{
      {"renamed over", [&](const std::string& bytes) { put(file, bytes); }},
      {"copied over", [&](const std::string& bytes) { scratch.write(file, bytes); }},
      {"relinked", [&](const std::string& bytes) { fs::remove(file), scratch.write(file, bytes); }},
      {"overwritten, with its old time", overwrite}};

  install("add_1");
  Process server = serve();
  const int worker = worker_of(server);
  const size_t files_at_first = temporary_files();
  for (const auto& [way, replace] : ways) {
    for (int round = 1; round <= 20; ++round) {
      replace(versions.at(round % 2));
      if (round == 20) std::this_thread::sleep_for(50ms);  // so that the file's stamp is trusted
      ASSERT_THAT(run_on(server, "p.add", 1 + round % 2), passes_quietly()) << way << ' ' << round;
    }
  }
  EXPECT_EQ(worker_of(server), worker);
  EXPECT_EQ(copies_mapped_by(worker), 1);
  EXPECT_EQ(temporary_files(), files_at_first);
}

TEST_P(Reload, APluginWithTheCudaRuntimeInItUnloadsToo) {
  install("add_1");
  Process server = serve();
  const int worker = worker_of(server);
  for (const char* build : {"first", "second", "third"}) {
    put("plugins/p.so", bytes_of("bridged") + build);
    EXPECT_THAT(run_on(server, "p.add"), passes_quietly());
  }
  EXPECT_EQ(copies_mapped_by(worker), 1);
}

TEST_P(Reload, RunningWorkFinishesOnTheOldVersion) {
  install("add_1");
  Process server = serve();
  Json job = job_for("p.hold", 2);
  job["steps"].push_back({{"op", "p.add"}, {"args", {{"x", "y"}, {"out", "z"}}}});
  job["checks"][0]["buffer"] = "z";
  server.write_line(Json{{"job", job}}.dump());
  wait_until_held();
  scratch.write("plugins/p.so", bytes_of("add_2"));
  scratch.write("release", "");
  EXPECT_THAT(next_report(server), passes_quietly());
  EXPECT_THAT(run_on(server, "p.add", 2), passes_quietly());
}

TEST_P(Reload, ALibraryThatCannotBeUnloadedIsStillReplaced) {
  Process server = serve();
  for (const int amount : {1, 2, 1}) {
    install("pinned_" + std::to_string(amount));
    EXPECT_THAT(run_on(server, "p.add", amount), passes_quietly());
  }
  EXPECT_EQ(copies_mapped_by(worker_of(server)), 3);
}

TEST_P(Reload, ABrokenNewFileIsReportedWhileTheLastGoodVersionServes) {
  install("add_2");
  Process server = serve();
  ASSERT_THAT(run_on(server, "p.add", 2), passes_quietly());
  for (const auto& [cause, bytes] :
       std::map<std::string, std::string>{{"after 0 bytes", ""},
                                          {"truncated", bytes_of("add_1").substr(0, 5000)},
                                          {"not a shared library", "oops"},
                                          {"libnamed.so", bytes_of("borrower")},
                                          {"malformed", bytes_of("no_run")},
                                          {"out of luck", bytes_of("throw_in_entry")},
                                          {"dislikes this device", bytes_of("unattachable")}}) {
    scratch.write("plugins/p.so", bytes);
    for (int job = 0; job < 2; ++job) {
      EXPECT_THAT(run_on(server, "p.add", 2), passes("p.so", cause, "last good version"));
    }
  }
  install("add_1");
  EXPECT_THAT(run_on(server, "p.add", 1), passes_quietly());
}

TEST_P(Reload, ANewFileThatCrashesFailsOneJobAndThenTheLastGoodVersionServes) {
  install("add_2");
  Process server = serve();
  ASSERT_THAT(run_on(server, "p.add", 2), passes_quietly());
  install("segfault_at_load");
  EXPECT_THAT(run_on(server, "p.add", 2), is_refused(4, "loading the plugin", "p.so", "SIGSEGV"));
  for (int job = 0; job < 2; ++job) {
    EXPECT_THAT(run_on(server, "p.add", 2), passes("p.so", "crashed", "last good version"));
  }
  install("add_1");
  EXPECT_THAT(run_on(server, "p.add", 1), passes_quietly());
}

TEST_P(Reload, TheLastGoodVersionOutlastsTheWorker) {
  install("add_2");
  install("unruly", "plugins/unruly.so");
  Process server = serve();
  ASSERT_THAT(run_on(server, "p.add", 2), passes_quietly());
  scratch.write("plugins/p.so", "oops");
  ASSERT_THAT(run_on(server, "unruly.abort"), is_refused(4, "SIGABRT"));
  EXPECT_THAT(run_on(server, "p.add", 2), passes("not a shared library", "last good version"));
}

TEST_P(Reload, AnOldVersionThatCrashesAsItUnloadsIsBlamedAndTheNewOneServes) {
  install("abort_at_unload");
  Process server = serve();
  ASSERT_THAT(run_on(server, "p.add"), passes_quietly());
  install("add_2");
  EXPECT_THAT(run_on(server, "p.add", 2), is_refused(4, "unloading the old version", "SIGABRT"));
  EXPECT_THAT(run_on(server, "p.add", 2), passes_quietly());
}

KERNDOCK_ON_EVERY_DEVICE(Reload);

class Watch : public PluginTest {
 protected:
  Process watch(Words more = {"--json"}) const {
    more.insert(more.begin(), {"watch", "job.json", "--device", "emu"});
    return start(more);
  }

  /// Many times as long as watch takes to notice a change.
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
