#include "host/scoped_variable.hpp"
#include "platform/input_file.hpp"
#include "store/cache.hpp"
#include "store/tunings.hpp"
#include "support/errors.hpp"
#include "support/scratch.hpp"

namespace kerndock::test {
namespace {

namespace fs = std::filesystem;

using Fields = std::vector<std::string>;

bool is_private(const fs::path& path) {
  const fs::perms of_others = fs::perms::group_all | fs::perms::others_all;
  return (fs::status(path).permissions() & of_others) == fs::perms::none;
}

/// Gives each test a cache of its own, whose folder does not exist yet.
class Store : public testing::Test {
 protected:
  Store() {
    observer.log = [this](LogLevel, const std::string& text) { log += text; };
  }

  fs::path entry(std::string_view name) const { return root / "modules" / store::digest(name); }

  Scratch scratch;
  fs::path root = scratch / "cache";
  const ScopedVariable cache_dir{"KERNDOCK_CACHE_DIR", root};
  store::TuningKey key{"vector.add", "code", "options", "device", "size"};
  std::string log;
  Observer observer;
};

// Stored results are named after digests, so they must never change. The expected value is Python's
// uuid.uuid5(uuid.UUID(int=0), "abc").hex.
TEST_F(Store, ADigestIsTheNameBasedUuidOfTheBytes) {
  EXPECT_EQ(store::digest("abc"), "b01d877968c6576dbef426488c9c9223");
}

TEST_F(Store, AnEntryKeepsAnyBytesUntilItIsReplaced) {
  const store::Cache cache = store::Cache::of_modules();
  const Fields fields{"", "3\nabc", std::string("a\0b", 3)};
  cache.keep("key", fields);
  EXPECT_EQ(cache.find("key"), fields);
  EXPECT_FALSE(cache.find("other"));
  cache.keep("key", {"new"});
  EXPECT_EQ(cache.find("key"), Fields{"new"});
}

TEST_F(Store, ATruncatedOrRenamedEntryIsNotFound) {
  const store::Cache cache = store::Cache::of_modules();
  cache.keep("key", {"one", "two"});
  fs::copy_file(entry("key"), entry("other"));
  EXPECT_FALSE(cache.find("other"));
  fs::resize_file(entry("key"), fs::file_size(entry("key")) - std::string("3\ntwo").size());
  EXPECT_FALSE(cache.find("key"));
}

TEST_F(Store, ACacheWithoutAFolderFindsNothingAndSaysWhatToSet) {
  const store::Cache cache(std::nullopt);
  EXPECT_FALSE(cache.find("key"));
  EXPECT_THAT([&] { cache.keep("key", {}); }, fails_with("KERNDOCK_CACHE_DIR"));
}

TEST_F(Store, NewFilesAndFoldersArePrivate) {
  store::Cache::of_modules().keep("key", {"code"});
  const fs::path tuning = store::keep_tuning(key, {});
  for (const fs::path& path : {root, root / "modules", entry("key"), tuning.parent_path(), tuning})
    EXPECT_TRUE(is_private(path)) << path;
}

TEST_F(Store, AnEntryThatOthersCanWriteIsNotTrusted) {
  store::Cache::of_modules().keep("key", {"code"});
  fs::permissions(entry("key"), fs::perms::others_write, fs::perm_options::add);
  EXPECT_FALSE(store::Cache::of_modules().find("key"));
}

TEST_F(Store, ClosingAnOpenCacheDropsItsCodeAndKeepsItsTunings) {
  store::Cache::of_modules().keep("key", {"code"});
  store::keep_tuning(key, {});
  for (const fs::path& folder : {root, root / "modules", root / "tuning"})
    fs::permissions(folder, fs::perms::all);
  store::make_cache_private();
  EXPECT_TRUE(is_private(root));
  EXPECT_TRUE(is_private(root / "tuning"));
  EXPECT_FALSE(fs::exists(entry("key")));
  EXPECT_TRUE(store::find_tuning(key, observer));
}

TEST_F(Store, AFolderThatHoldsOtherThingsKeepsItsPermissions) {
  scratch.write("cache/notes.txt", "mine");
  fs::permissions(root, fs::perms::others_read, fs::perm_options::add);
  store::Cache::of_modules().keep("key", {"code"});
  EXPECT_FALSE(is_private(root));
  EXPECT_TRUE(is_private(root / "modules"));
}

TEST_F(Store, ATuningIsFoundUnderItsWholeKeyOnly) {
  EXPECT_FALSE(store::has_tunings("vector.add"));
  const Config config{{"BLOCK", Number(int64_t{128})}, {"RATE", Number(2.0)}, {"TYPE", "float"}};
  store::keep_tuning(key, {config, 1.5, "inputs"});
  EXPECT_TRUE(store::has_tunings("vector.add"));
  const std::optional<store::Tuning> found = store::find_tuning(key, observer);
  ASSERT_TRUE(found);
  EXPECT_TRUE(found->config == config);
  EXPECT_EQ(found->ms, 1.5);
  EXPECT_EQ(found->inputs, "inputs");
  using Key = store::TuningKey;
  for (const auto part : {&Key::subject, &Key::code, &Key::options, &Key::device, &Key::size}) {
    Key other = key;
    other.*part = "other";
    EXPECT_FALSE(store::find_tuning(other, observer));
  }
  EXPECT_EQ(log, "");
}

TEST_F(Store, ATuningThatCannotBeUsedIsAWarningAndStaysOnDisk) {
  const fs::path file = store::keep_tuning(key, {});
  scratch.write(file, "{");
  EXPECT_FALSE(store::find_tuning(key, observer));
  EXPECT_THAT(log, mentions(file.string(), "it is damaged"));
  scratch.write(file, R"({"version": 2})");
  EXPECT_FALSE(store::find_tuning(key, observer));
  EXPECT_THAT(log, mentions("a later version"));
  EXPECT_EQ(platform::read_file(file), R"({"version": 2})");
}

}  // namespace
}  // namespace kerndock::test
