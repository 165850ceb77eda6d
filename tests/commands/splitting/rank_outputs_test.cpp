#include <fmt/core.h>

#include <numeric>

#include "commands/splitting/ways.hpp"

namespace kerndock::test {
namespace {

class RankOutputs : public WayTest {
 protected:
  RankOutputs() { std::filesystem::create_directory(scratch / "out"); }

  /// The output's elements, of which each of three ranks has over 8 MB.
  static constexpr int64_t count = 3'200'003;

  Outcome write_indexes(const std::string& file, const std::string& on_last_rank) const {
    return run_split(
        fmt::format(R"({{"buffers": {{"x": {{"dtype": "int64", "shape": {}, "fill": "i"}}}},
          "steps": [{{"op": "core.copy", "args": {{"x": "x", "out": "y"}}}}], "outputs": {{"y": "{}"}}}})",
                    count, file),
        "", {}, fmt::format(R"([ $OMPI_COMM_WORLD_RANK = 2 ] || exec "$@"; {})", on_last_rank));
  }

  /// Whether the file is a header of so many bytes, and then 0, 1, 2...
  bool holds_indexes(const std::string& file, size_t header) const {
    std::vector<int64_t> indexes(count);
    std::iota(indexes.begin(), indexes.end(), 0);
    return read(file).substr(header) ==
           std::string_view(reinterpret_cast<const char*>(indexes.data()), count * sizeof(int64_t));
  }
};

TEST_P(RankOutputs, TheRanksFillOneFileInAFolderThatIsNew) {
  ASSERT_THAT(write_indexes("out/a b/é.npy", R"(exec "$@")"), passes());
  EXPECT_TRUE(holds_indexes("out/a b/é.npy", 128));
  EXPECT_THAT(read("out/a b/é.npy").substr(0, 128), mentions("NUMPY", "<i8", "(3200003,)"));
  EXPECT_THAT(names_in("out"), testing::ElementsAre("a b"));
}

TEST_P(RankOutputs, TheRowsOfARankThatCannotSeeTheFileAreFetched) {
  if (run_program({"unshare", "-rm", "mount", "-t", "tmpfs", "none", "out"}).status != 0)
    GTEST_SKIP() << "no private folder can be made";
  ASSERT_THAT(
      write_indexes("out/y.bin",
                    R"(exec unshare -m sh -c 'mount -t tmpfs none out && exec "$@"' sh "$@")"),
      passes());
  EXPECT_TRUE(holds_indexes("out/y.bin", 0));
}

// The limit, of 16 MiB, is below that rank's rows and binds no other rank.
TEST_P(RankOutputs, ARankThatCannotWriteItsRowsLeavesTheOldFileAndNothingElse) {
  scratch.write("out/y.npy", "old");
  EXPECT_THAT(write_indexes("out/y.npy", R"(trap '' XFSZ; ulimit -f 32768; exec "$@")"),
              is_refused(2, "rank 2", "cannot write out/y.npy", "too large"));
  EXPECT_EQ(read("out/y.npy"), "old");
  EXPECT_THAT(names_in("out"), testing::ElementsAre("y.npy"));
}

INSTANTIATE_TEST_SUITE_P(On, RankOutputs,
                         testing::Combine(testing::Values("emu", "cuda"),
                                          testing::Values(Way{.name = "three_ranks", .ranks = 3})),
                         WayTest::name_of);

}  // namespace
}  // namespace kerndock::test
