#include <unistd.h>

#include "tuning_test.hpp"

namespace kerndock::test {
namespace {

namespace fs = std::filesystem;

class PrivateCache : public TuningTest {
 protected:
  PrivateCache() {
    scratch.write("k.cu", "__global__ void twice(float* x) { x[threadIdx.x] *= 2 + 0 * P; }");
    write_job(R"({"module": "k.cu", "kernel": "twice", "args": ["x"],
                  "launch": {"grid": 1, "block": "n"}, "tune": {"params": {"P": [1, 2]}}})",
              R"("checks": [{"buffer": "x", "equals": "2 * i"}])");
  }

  std::vector<fs::path> everything_in(const fs::path& folder) const {
    std::vector<fs::path> paths{fs::recursive_directory_iterator(scratch / folder), {}};
    paths.push_back(scratch / folder);
    return paths;
  }

  static bool is_private(const fs::path& path) {
    return (fs::status(path).permissions() & ~fs::perms::owner_all) == fs::perms::none;
  }

  void open_to_others(const fs::path& folder, fs::perms permissions) const {
    for (const fs::path& path : everything_in(folder))
      fs::permissions(path, permissions, fs::perm_options::add);
  }

  Json step_of_run() const { return passing("run")["steps"][0]; }

  /// Whether a module comes from the cache. A step with a "tune" key has always just put it there.
  bool is_cached() const {
    const Outcome outcome = run_job(R"({"buffers": {"x": {"shape": 1}}, "steps": [{"module": "k.cu",
      "kernel": "twice", "args": ["x"], "launch": {"grid": 1, "block": 1}, "defines": {"P": 1}}]})");
    EXPECT_THAT(outcome, passes());
    return outcome.json()["steps"][0]["cached"];
  }
};

TEST_P(PrivateCache, NoUmaskOpensItToOthers) {
  environment["KERNDOCK_CACHE_DIR"] = std::nullopt;
  EXPECT_THAT(run_program({"sh", "-c", R"(umask 0 && exec "$@")", "sh", command_path(), "tune",
                           "job.json", "--device", device()}),
              passes());
  EXPECT_THAT(
      everything_in(".home/.cache"),
      testing::AllOf(testing::SizeIs(testing::Ge(8)), testing::Each(testing::Truly(is_private))));
}

TEST_P(PrivateCache, OneThatWasOpenIsClosedAndKeepsItsTuningResults) {
  passing("tune");
  open_to_others("cache", fs::perms::all);
  EXPECT_EQ(step_of_run()["tuned"], true);
  EXPECT_THAT(everything_in("cache"), testing::Each(testing::Truly(is_private)));
}

TEST_P(PrivateCache, AFolderThatHoldsOtherThingsKeepsItsPermissions) {
  scratch.write("cache/notes.txt", "for the team");
  open_to_others("cache", fs::perms::others_read);
  passing("tune");
  EXPECT_FALSE(is_private(scratch / "cache"));
  EXPECT_FALSE(is_private(scratch / "cache/notes.txt"));
  EXPECT_TRUE(is_private(scratch / "cache/modules") && is_private(scratch / "cache/tuning"));
}

TEST_P(PrivateCache, CodeThatOthersCouldHaveWrittenIsCompiledAgain) {
  EXPECT_FALSE(is_cached());
  const fs::path entry = everything_in("cache/modules")[0];
  for (const fs::path& path : {entry, entry.parent_path()}) {
    fs::permissions(path, fs::perms::group_write, fs::perm_options::add);
    EXPECT_FALSE(is_cached()) << path;
    EXPECT_TRUE(is_cached()) << path;
  }
}

TEST_P(PrivateCache, AnotherUsersFilesAreNotUsed) {
  passing("tune");
  const fs::path result = stored_files(".json").at(0);
  if (chown(result.c_str(), getuid() + 1, getgid()) != 0)
    GTEST_SKIP() << "only root can give a file away";
  const Outcome outcome = on_job("run");
  EXPECT_THAT(outcome, passes("another user may have written"));
  EXPECT_EQ(outcome.json()["steps"][0]["tuned"], false);

  EXPECT_FALSE(is_cached());
  for (const fs::path& path : everything_in("cache/modules"))
    ASSERT_EQ(chown(path.c_str(), getuid() + 1, getgid()), 0);
  EXPECT_FALSE(is_cached());
  EXPECT_THAT(on_job("run"), passes("not cached", "other users can write"));
}

TEST_P(PrivateCache, AStoredResultCannotBringCodeOfItsOwn) {
  const std::string file = passing("tune")["steps"][0]["file"];
  scratch.write(file, R"({"version": 1, "ms": 1, "config": {"P": "1 + 5"}})");
  EXPECT_THAT(on_job("run"), passes("no such value of P"));
}

KERNDOCK_ON_EVERY_DEVICE(PrivateCache);

}  // namespace
}  // namespace kerndock::test
