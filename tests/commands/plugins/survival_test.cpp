#include <csignal>
#include <thread>

#include "commands/plugins/fixtures.hpp"

namespace kerndock::test {
namespace {

using testing::ElementsAre;

const std::map<std::string, std::string> causes{{"segfault", "segmentation fault (SIGSEGV)"},
                                                {"abort", "aborted (SIGABRT)"},
                                                {"throw", "threw an exception: out of luck"},
                                                {"exit", "called exit with status 0"}};

class Survival : public PluginDeviceTest {
 protected:
  Survival() { install("unruly", "plugins/unruly.so"); }

  /// The job of `op` fails with each of `parts` in its message, and the next job passes.
  static void expect_survival(Process& server, const std::string& op, const Words& parts,
                              int timeout = 60) {
    SCOPED_TRACE(op);
    EXPECT_THAT(ask(server, {{"job", job_for(op)}, {"timeout", timeout}}), is_refused(4, parts));
    EXPECT_THAT(run_on(server, "unruly.add"), passes_quietly());
  }
};

TEST_P(Survival, AnAccidentInAnOpFailsThatJobAloneAndIsNamed) {
  Process server = serve();
  for (const auto& [mishap, cause] : causes) {
    expect_survival(server, "unruly." + mishap, {"steps[0] (unruly." + mishap + ")", cause});
  }
}

TEST_P(Survival, AnAccidentInAPlanFailsThatJobAloneAndIsNamed) {
  Process server = serve();
  for (const auto& [mishap, cause] : causes) {
    const std::string op = "unruly." + mishap + "_in_plan";
    expect_survival(server, op, {op, cause});
  }
}

TEST_P(Survival, AnAccidentWhileLoadingFailsThatJobAloneAndIsNamed) {
  Process server = serve();
  for (const auto& [mishap, cause] : causes) {
    install(mishap + "_at_load");
    expect_survival(server, "p.add", {"loading the plugin", "plugins/p.so", cause});
  }
  install("throw_in_entry");
  expect_survival(server, "p.add", {"plugins/p.so", "plugin_entry threw", "out of luck"});
}

TEST_P(Survival, AHangIsStoppedAtTheTimeoutWhereverItIs) {
  install("hang_at_load");
  Process server = serve();
  expect_survival(server, "p.add", {"loading the plugin", "p.so", "timed out after 1 s"}, 1);
  for (const char* op : {"unruly.hang", "unruly.hang_in_plan", "unruly.endless_kernel"}) {
    expect_survival(server, op, {op, "timed out after 1 s"}, 1);
  }
}

TEST_P(Survival, AKernelThatFaultsIsNamedWithItsOp) {
  install("bridged");
  Process server = serve();
  for (const char* op : {"unruly.wild_kernel", "p.wild_kernel"}) {
    expect_survival(server, op, {op, on_emu() ? "0x10" : "illegal memory access"});
  }
}

TEST_P(Survival, TheSdkCatchesAnExceptionAndRefusesToResetTheDevice) {
  install("bridged");
  Process server = serve();
  EXPECT_THAT(run_on(server, "p.add"), passes_quietly());  // despite a reset while it loads
  expect_survival(server, "p.throw", {"p.throw", "threw an exception: out of luck with 1000"});
  for (const char* op : {"p.reset", "p.reset_in_plan"}) {
    expect_survival(server, op, {op, "cudaDeviceReset", "remove the call"});
  }
}

TEST_P(Survival, ALaunchErrorThatOnlyThePluginsRuntimeKnowsFailsTheJob) {
  install("bridged");
  Process server = serve();
  const Outcome outcome = run_on(server, "p.huge_block");
  EXPECT_GE(outcome.status, 2);
  EXPECT_THAT(outcome.err, mentions("p.huge_block"));
  EXPECT_THAT(run_on(server, "p.add"), passes_quietly());
}

TEST_P(Survival, AResetThroughTheDriverFailsThatJobAlone) {
  if (on_emu()) GTEST_SKIP() << "emu has no driver";
  install("reset_at_load");
  Process server = serve();
  expect_survival(server, "unruly.reset", {"unruly.reset"});
  for (const char* op : {"unruly.reset_in_plan", "p.add"}) {
    expect_survival(server, op, {"something has reset the device"});
  }
}

TEST_P(Survival, RunGoesOnToItsNextJobAndEndsWithTheHighestStatus) {
  Json crashing = job_for("unruly.segfault");
  crashing["outputs"]["y"] = "kept.bin";
  scratch.write("kept.bin", "as it was");
  scratch.write("crashing.json", crashing.dump());
  scratch.write("hanging.json", job_for("unruly.hang").dump());
  scratch.write("sound.json", job_for("unruly.add").dump());
  const Outcome outcome = kerndock({"run", "crashing.json", "hanging.json", "sound.json", "--json",
                                    "--timeout", "2", "--device", device()});
  EXPECT_THAT(outcome, is_refused(4, "crashing.json: ", "hanging.json: ", "timed out"));
  Words statuses;
  for (const Json& report : outcome.lines()) statuses.push_back(report.at("status"));
  EXPECT_THAT(statuses, ElementsAre("error", "error", "passed"));
  EXPECT_EQ(read("kept.bin"), "as it was");
}

KERNDOCK_ON_EVERY_DEVICE(Survival);

/// A process that nobody has reaped yet has ended too.
bool has_ended(int process) {
  std::ifstream file("/proc/" + std::to_string(process) + "/stat");
  std::string status;
  return !std::getline(file, status) || status.find(") Z ") != status.npos;
}

class Ending : public PluginDeviceTest {
 protected:
  Ending() {
    install("add_1");
    Json job = job_for("p.hold");
    job["outputs"] = {{"x", "out/old.bin"}, {"y", "out/new.bin"}};
    scratch.write("job.json", job.dump());
    scratch.write("out/old.bin", "as it was");
  }

  void expect_nothing_left(Process& parent, int worker, int signal) const {
    SCOPED_TRACE(signal);
    ASSERT_FALSE(has_ended(worker));
    ASSERT_FALSE(fs::is_empty(scratch / ".tmp"));
    parent.send_signal(signal);
    // wait() closes the input, at which a server would end without the signal.
    EXPECT_TRUE(eventually([&] { return has_ended(parent.pid()); }));
    EXPECT_EQ(parent.wait().status, 128 + signal);
    EXPECT_TRUE(signal == SIGKILL ? eventually([&] { return has_ended(worker); })
                                  : has_ended(worker));
    EXPECT_THAT(names_in(".tmp"), ElementsAre());
    EXPECT_THAT(names_in("out"), ElementsAre("old.bin"));
    EXPECT_EQ(read("out/old.bin"), "as it was");
  }

  void forbid_nameless_files() { preload(fixture("no_nameless_files")); }
};

TEST_P(Ending, ASignalDuringAJobLeavesNoWorkerNoTemporaryFolderAndNoOutput) {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGKILL}) {
    Process parent = start({"run", "job.json", "--device", device()});
    expect_nothing_left(parent, wait_until_held(), signal);
  }
}

TEST_P(Ending, ASignalToAnIdleServerLeavesNothingEither) {
  for (const int signal : {SIGINT, SIGKILL}) {
    Process server = serve();
    expect_nothing_left(server, worker_of(server), signal);
  }
}

TEST_P(Ending, UnfinishedOutputsAreRemovedEvenWhereTheyNeedAName) {
  forbid_nameless_files();
  for (const int signal : {SIGINT, SIGKILL}) {
    Process parent = start({"run", "job.json", "--device", device()});
    const int worker = wait_until_held();
    EXPECT_EQ(names_in("out").size(), 3);
    expect_nothing_left(parent, worker, signal);
  }
}

TEST_P(Ending, AKilledWorkerFailsItsJobAndLeavesNoOutput) {
  forbid_nameless_files();
  Process server = serve();
  server.write_line(R"({"job": "job.json"})");
  kill(wait_until_held(), SIGKILL);
  EXPECT_THAT(next_report(server), is_refused(4, "p.hold", "SIGKILL"));
  EXPECT_THAT(names_in("out"), ElementsAre("old.bin"));

  scratch.write("release", "");
  EXPECT_THAT(ask(server, {{"job", "job.json"}}), passes());
  EXPECT_THAT(names_in("out"), testing::UnorderedElementsAre("old.bin", "new.bin"));
}

TEST_P(Ending, AWorkerThatDiesWhileIdleIsReplacedUnnoticed) {
  Process server = serve();
  const int worker = worker_of(server);
  kill(worker, SIGSTOP);  // so that it dies with the request unread
  server.write_line(Json{{"job", job_for("p.add")}}.dump());
  std::this_thread::sleep_for(std::chrono::milliseconds(50));
  kill(worker, SIGKILL);
  EXPECT_THAT(next_report(server), passes_quietly());
}

TEST_P(Ending, AServerStillStartsWorkersOnceItsOwnFileHasGone) {
  install("unruly", "plugins/unruly.so");
  fs::create_directory(scratch / "bin");
  fs::copy_file(command_path(), scratch / "bin/kerndock");
  Process server({scratch / "bin/kerndock", "serve", "--device", device()}, scratch.path(),
                 environment);
  ASSERT_THAT(run_on(server, "p.add"), passes());
  fs::remove(scratch / "bin/kerndock");
  EXPECT_THAT(run_on(server, "unruly.abort"), is_refused(4, "SIGABRT"));
  EXPECT_THAT(run_on(server, "p.add"), passes());
}

TEST_P(Ending, AnOrdinaryEndLeavesNothingEvenIfAPluginCrashesAsItUnloads) {
  install("abort_at_unload");
  EXPECT_THAT(run_op("p.add"), passes());
  EXPECT_THAT(names_in(".tmp"), ElementsAre());
}

KERNDOCK_ON_EVERY_DEVICE(Ending);

}  // namespace
}  // namespace kerndock::test
