#include <set>
#include <thread>

#include "commands/plugins/fixtures.hpp"

namespace kerndock::test {
namespace {

using namespace std::chrono_literals;

class Reload : public PluginDeviceTest {
 protected:
  size_t copies_mapped_by(int worker, const std::string& name = "/p.so") const {
    std::ifstream maps("/proc/" + std::to_string(worker) + "/maps");
    std::set<std::string> files;
    for (std::string line; std::getline(maps, line);) {
      if (line.find(name) != line.npos) files.insert(line.substr(line.find('/')));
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
  const std::array versions{fixture_bytes("add_1"), fixture_bytes("add_2")};
  ASSERT_EQ(versions[0].size(), versions[1].size());
  const fs::path file = scratch / "plugins/p.so";
  const auto overwrite = [&](const std::string& bytes) {
    const auto modified = fs::last_write_time(file);
    std::fstream(file, std::ios::in | std::ios::out | std::ios::binary) << bytes;
    fs::last_write_time(file, modified);
  };
  const auto relink = [&](const std::string& bytes) {
    fs::remove(file);
    scratch.write(file, bytes);
  };
  const std::map<std::string, std::function<void(const std::string&)>> ways{
      {"renamed over", [&](const std::string& bytes) { put(file, bytes); }},
      {"copied over", [&](const std::string& bytes) { scratch.write(file, bytes); }},
      {"relinked", relink},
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
    put("plugins/p.so", fixture_bytes("bridged") + build);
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
  scratch.write("plugins/p.so", fixture_bytes("add_2"));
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

TEST_P(Reload, LibrariesThatStillHaveThreadsStayWhenTheirPluginGoes) {
  install("libbusy", "plugins/libbusy.so");
  Process server = serve();
  for (const auto& [name, amount] : {std::pair{"openmp", 10}, {"busy_borrower", 7}, {"add_1", 1}}) {
    install(name);
    EXPECT_THAT(run_on(server, "p.add", amount), passes_quietly()) << name;
  }
  const int worker = worker_of(server);
  EXPECT_EQ(copies_mapped_by(worker), 1);
  EXPECT_EQ(copies_mapped_by(worker, "omp.so"), 1);
  EXPECT_EQ(copies_mapped_by(worker, "/libbusy.so"), 1);
}

TEST_P(Reload, ABrokenNewFileIsReportedWhileTheLastGoodVersionServes) {
  install("add_2");
  Process server = serve();
  ASSERT_THAT(run_on(server, "p.add", 2), passes_quietly());
  for (const auto& [cause, bytes] : std::map<std::string, std::string>{
           {"after 0 bytes", ""},
           {"truncated", fixture_bytes("add_1").substr(0, 5000)},
           {"not a shared library", "oops"},
           {"libnamed.so", fixture_bytes("borrower")},
           {"malformed", fixture_bytes("no_run")},
           {"out of luck", fixture_bytes("throw_in_entry")},
           {"dislikes this device", fixture_bytes("unattachable")}}) {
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

TEST_P(Reload, ADeadWorkerLeavesOnlyTheLastGoodVersionOfEachPlugin) {
  install("unruly");
  environment["CUDACXX"] = write_script("toolkit/bin/nvcc", "exec sleep 600");
  scratch.write("idle.cu", "__global__ void idle() {}");
  const Json compiling = Json::parse(R"({"steps": [
    {"module": "idle.cu", "kernel": "idle", "args": [], "launch": {"grid": 1, "block": 1}}]})");

  Process server = serve();
  for (const auto& [job, timeout] : {std::pair{job_for("p.abort"), 60},
                                     {job_for("p.wild_kernel"), 60},
                                     {job_for("p.hang"), 1},
                                     {compiling, 1}}) {
    put("plugins/p.so", fixture_bytes("unruly") + job.dump());
    ASSERT_THAT(run_on(server, "p.add"), passes_quietly());
    ASSERT_THAT(ask(server, {{"job", job}, {"timeout", timeout}}), is_refused(4)) << job;
    Words left;
    for (const auto& entry : fs::recursive_directory_iterator(scratch / ".tmp")) {
      if (!entry.is_directory()) left.push_back(entry.path().filename());
    }
    EXPECT_THAT(left, testing::ElementsAre("good")) << job;
  }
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

}  // namespace
}  // namespace kerndock::test
