#include "loader/search_path.hpp"

#include "support/errors.hpp"
#include "support/scratch.hpp"

namespace kerndock::test {
namespace {

struct PluginSearch : testing::Test {
  Scratch scratch;
  loader::SearchPath path{{scratch / "first", scratch / "second"}};
};

TEST_F(PluginSearch, AnEarlierFolderHidesALaterOne) {
  const auto first = scratch.write("first/mine.so", "");
  const auto second = scratch.write("second/mine.so", "");
  EXPECT_EQ(path.find("mine", {}), first);
  EXPECT_THAT(path.list(), testing::Contains(first));
  EXPECT_THAT(path.list(), testing::Not(testing::Contains(second)));
}

TEST_F(PluginSearch, TheResultDependsOnThePlacesThatWereEmpty) {
  const auto found = scratch.write("second/mine.so", "");
  std::vector<std::filesystem::path> files;
  Observer observer;
  observer.depends_on = [&](const std::filesystem::path& file) { files.push_back(file); };
  EXPECT_EQ(path.find("mine", observer), found);
  EXPECT_THAT(files, testing::ElementsAre(scratch / "first/mine.so", found));
}

TEST_F(PluginSearch, AMissingPluginIsReportedWithTheFoldersAndALikelyName) {
  scratch.write("second/smoothing.so", "");
  EXPECT_THAT([&] { path.find("smothing", {}); },
              fails_with("smoothing", (scratch / "first").string(), "--plugin-dir"));
}

TEST_F(PluginSearch, APathIsNoName) {
  scratch.write("mine.so", "");
  scratch.write("first/other.so", "");
  EXPECT_THAT([&] { path.find("../mine", {}); }, fails_with("is no plugin's name"));
}

}  // namespace
}  // namespace kerndock::test
