#include <fmt/format.h>

#include <csignal>

#include "support/command.hpp"

namespace kerndock::test {
namespace {

namespace fs = std::filesystem;
using Contents = std::map<std::string, std::string>;

/// A job that writes a file of each kind into out/. Each is there already, with other values.
class Accident : public CommandTest {
 protected:
  Accident() {
    scratch.write("outputs.json", R"({
      "vars": {"side": 8, "value": 1},
      "buffers": {"a": {"dtype": "uint8", "shape": ["side", "side"], "fill": "(value + i) % 256"}},
      "steps": [{"op": "core.copy", "args": {"x": "a", "out": "b"}},
                {"op": "core.copy", "args": {"x": "a", "out": "c"}},
                {"op": "core.copy", "args": {"x": "a", "out": "d"}},
                {"op": "core.copy", "args": {"x": "a", "out": "e"}}],
      "outputs": {"a": "out/a.npy", "b": "out/b.npz", "c": "out/c.safetensors", "d": "out/d.csv",
                  "e": "out/e.png"}})");
    EXPECT_THAT(write_outputs("value=2"), passes());
    fresh = contents_of("out");
    EXPECT_THAT(write_outputs("value=1"), passes());
    old = contents_of("out");
  }

  Outcome write_outputs(const std::string& setting) const {
    return kerndock({"run", "outputs.json", "--device", "emu", "--set", setting});
  }

  Contents contents_of(const fs::path& folder) const {
    Contents contents;
    for (const fs::path& file : fs::directory_iterator(scratch / folder)) {
      contents[file.filename().string()] = read(file);
    }
    return contents;
  }

  /// Calls `attempt` with the accident at each call in turn, until it comes too late to happen.
  /// Gives the number of those that happened.
  int at_every_moment(const std::string& accident, const std::function<Outcome()>& attempt,
                      const std::function<void(const Outcome&)>& examine) {
    environment["ACCIDENT"] = accident;
    for (int moment = 1;; ++moment) {
      SCOPED_TRACE(fmt::format("{} at call {}", accident, moment));
      environment["ACCIDENT_AT"] = std::to_string(moment);
      preload(built("tests/commands/files/libaccidents.so"));
      const Outcome outcome = attempt();
      environment.erase("LD_PRELOAD");
      if (!fs::remove(scratch / "accident")) {
        EXPECT_THAT(outcome, passes());
        return moment - 1;
      }
      examine(outcome);
    }
  }

  /// Also puts the old files back, for the next attempt.
  void expect_each_output_old_or_whole() const {
    for (const auto& [name, content] : old) {
      EXPECT_THAT(read("out/" + name), testing::AnyOf(content, fresh.at(name))) << name;
      scratch.write("out/" + name, content);
    }
  }

  /// Runs the job with out/ on a disk of 64 KiB, after `prepare`, and copies that to after/.
  std::optional<Outcome> on_a_small_disk(const std::string& prepare) const {
    if (run_program({"sh", "-c", "unshare -Urm mount -t tmpfs disk out"}).status != 0) return {};
    const std::string script = fmt::format(
        "cp -r out before && mount -t tmpfs -o size=64k disk out && cp before/* out && {} && "
        R"({{ "$@"; status=$?; cp -r out after; exit $status; }})",
        prepare);
    return run_program({"unshare", "-Urm", "sh", "-c", script, "sh", command_path(), "run",
                        "outputs.json", "--device", "emu", "--set", "side=128"});
  }

  Contents old;
  Contents fresh;
};

TEST_F(Accident, SigkillAtAnyMomentLeavesEachOutputOldOrWhole) {
  const auto examine = [&](const Outcome& outcome) {
    EXPECT_THAT(outcome, exits_with(4));
    expect_each_output_old_or_whole();
  };
  EXPECT_GE(at_every_moment("kill", [&] { return write_outputs("value=2"); }, examine), 10);
}

TEST_F(Accident, ADiskThatFillsAtAnyMomentLeavesEachOutputOldOrWholeAndNothingElse) {
  const auto examine = [&](const Outcome& outcome) {
    EXPECT_THAT(outcome, is_refused(2, "cannot write", "No space left"));
    EXPECT_EQ(contents_of("out").size(), old.size());
    expect_each_output_old_or_whole();
  };
  EXPECT_GE(at_every_moment("full", [&] { return write_outputs("value=2"); }, examine), 10);
}

TEST_F(Accident, AWriteThatFailsOnlyAtTheCloseIsAnErrorThatKeepsAllTheOldOutputs) {
  environment["ACCIDENT"] = "late";
  environment["ACCIDENT_AT"] = "1";
  preload(built("tests/commands/files/libaccidents.so"));
  EXPECT_THAT(write_outputs("value=2"), is_refused(2, "cannot write", "quota"));
  EXPECT_EQ(contents_of("out"), old);
}

TEST_F(Accident, ARealDiskWithoutRoomForAllOutputsKeepsAllTheOldOnes) {
  const auto outcome = on_a_small_disk("true");
  if (!outcome) GTEST_SKIP() << "this machine allows no private mounts";
  EXPECT_THAT(*outcome, is_refused(2, "cannot write", "No space left"));
  EXPECT_EQ(contents_of("after"), old);
}

TEST_F(Accident, AReadOnlyFolderIsRefusedAndKeepsAllTheOldOutputs) {
  const auto outcome = on_a_small_disk("mount -o remount,bind,ro out");
  if (!outcome) GTEST_SKIP() << "this machine allows no private mounts";
  EXPECT_THAT(*outcome, is_refused(2, "cannot write", "Read-only"));
  EXPECT_EQ(contents_of("after"), old);
}

TEST_F(Accident, AnInputThatIsTruncatedAtAnyReadIsAnErrorThatWritesNothing) {
  for (const auto& input : fresh) {
    const auto attempt = [&] {
      scratch.write("in/" + input.first, input.second);
      return run_job(R"({"buffers": {"a": {"file": "in/${name}"}}, "outputs": {"a": "kept.npy"}})",
                     {"--set", "name=" + input.first});
    };
    const auto examine = [&](const Outcome& outcome) {
      EXPECT_THAT(outcome, is_refused(2, input.first, "truncated"));
      EXPECT_EQ(read("kept.npy"), "old");
    };
    scratch.write("kept.npy", "old");
    EXPECT_GE(at_every_moment("truncate", attempt, examine), 2);
  }
}

TEST_F(Accident, TheCacheServesNothingWrongAfterSigkillOrAFullDiskAtAnyMoment) {
  scratch.write("k.cu", "__global__ void add(int* x) { x[0] += VALUE; }");
  environment["KERNDOCK_CACHE_DIR"] = (scratch / "cache").string();
  int value = 0;
  const auto compile = [&](int number) {
    return run_job(R"({"buffers": {"x": {"dtype": "int32", "shape": [1]}},
      "steps": [{"module": "k.cu", "kernel": "add", "args": ["x"], "defines": {"VALUE": "v"},
                 "launch": {"grid": 1, "block": 1}}],
      "checks": [{"buffer": "x", "equals": "v"}]})",
                   {"--set", fmt::format("v={}", number)});
  };
  ASSERT_THAT(compile(0), passes());
  for (const std::string accident : {"kill", "full"}) {
    const auto examine = [&](const Outcome& outcome) {
      EXPECT_THAT(outcome, accident == "kill" ? exits_with(4) : passes("not cached"));
      EXPECT_THAT(compile(value), passes());
    };
    EXPECT_GE(at_every_moment(accident, [&] { return compile(++value); }, examine), 2);
  }
  EXPECT_THAT(compile(0), passes("\"cached\":true"));
}

/// A step that has been tuned once, and so has a result in the store.
class TuningAccident : public Accident {
 protected:
  TuningAccident() {
    environment["KERNDOCK_CACHE_DIR"] = (scratch / "cache").string();
    scratch.write("job.json", R"({"buffers": {"x": {"shape": [1]}}, "steps": [
      {"op": "core.fill", "args": {"x": "x", "value": "V"}, "tune": {"params": {"V": [3]}}}]})");
    stored = tune().json()["steps"][0]["file"].get<std::string>();
  }

  Outcome tune() const { return kerndock({"tune", "job.json", "--json", "--device", "emu"}); }

  void expect_a_usable_result() const {
    const nlohmann::json report = kerndock({"run", "job.json", "--json", "--device", "emu"}).json();
    EXPECT_EQ(report["steps"][0]["tuned"], true);
    EXPECT_EQ(report["warnings"], nlohmann::json::array());
  }

  fs::path stored;
};

TEST_F(TuningAccident, SigkillOrAFullDiskAtAnyMomentLeavesAResultThatRunsUse) {
  for (const std::string accident : {"kill", "full"}) {
    const auto examine = [&](const Outcome& outcome) {
      EXPECT_THAT(outcome, accident == "kill" ? exits_with(128 + SIGKILL)
                                              : is_refused(2, "cannot write", "No space left"));
      expect_a_usable_result();
      // A tuner that resumed would make fewer calls, and pass over some moments.
      fs::remove(fs::path(stored).replace_extension(".trials"));
    };
    EXPECT_GE(at_every_moment(accident, [&] { return tune(); }, examine), 4);
  }
}

TEST_F(TuningAccident, AReadOnlyStoreIsRefusedAndKeepsItsResult) {
  const auto read_only = [&](std::vector<std::string> words) {
    words.insert(words.begin(), {"unshare", "-Urm", "sh", "-c",
                                 R"(mount -o bind,ro cache cache && exec "$@")", "sh"});
    return run_program(words);
  };
  if (read_only({"true"}).status != 0) GTEST_SKIP() << "this machine allows no private mounts";
  const std::string before = read(stored);
  EXPECT_THAT(read_only({command_path(), "tune", "job.json", "--device", "emu"}),
              is_refused(2, "Read-only", "KERNDOCK_CACHE_DIR"));
  EXPECT_EQ(read(stored), before);
  EXPECT_THAT(read_only({command_path(), "run", "job.json", "--json", "--device", "emu"}),
              passes(R"("tuned":true)"));
}

}  // namespace
}  // namespace kerndock::test
