#include <set>

#include "engine_test.hpp"

namespace kerndock::test {
namespace {

struct Stages : EngineTest {
  static constexpr size_t buffer_bytes = 65536 * sizeof(float);

  /// Streams a job, and returns what travelled between host and device, as in "loading a".
  std::set<std::string> transfers_of(engine::RunRequest request, size_t memory = buffer_bytes / 4) {
    request.memory_limit = memory;
    request.trace = true;
    const results::Report report = run_and_pass(request);
    EXPECT_TRUE(report.streamed);
    std::set<std::string> transfers;
    for (const Trace::Span& span : report.trace->spans()) {
      if (span.name.starts_with("loading ") || span.name.starts_with("storing ")) {
        transfers.insert(span.name);
      }
    }
    return transfers;
  }
};

TEST_F(Stages, AValueThatEndsWithinItsStageStaysOnTheDevice) {
  EXPECT_THAT(transfers_of(job({copy("rows", "a", "b"), copy("rows", "b", "c")}, {"c"})),
              testing::ElementsAre("loading a", "storing c"));
  EXPECT_GE(plugin.calls_of_rows, 2 * 8);  // two buffers in a quarter of the room for one
}

TEST_F(Stages, AValueThatACheckNeedsIsStoredAndNotLoadedAgain) {
  EXPECT_THAT(transfers_of(job({copy("rows", "a", "b"), copy("rows", "b", "c")}, {"b", "c"})),
              testing::ElementsAre("loading a", "storing b", "storing c"));
}

TEST_F(Stages, AValueThatNothingUsesIsNotStored) {
  EXPECT_THAT(transfers_of(job({copy("rows", "a", "unused"), copy("rows", "a", "c")}, {"c"})),
              testing::ElementsAre("loading a", "storing c"));
}

TEST_F(Stages, AStepThatCannotSplitIsAStageOfItsOwn) {
  const auto request = job(
      {copy("rows", "a", "b"), copy("whole", "b", "c"), copy("rows", "a", "d")}, {"b", "c", "d"});
  EXPECT_THAT(transfers_of(request, buffer_bytes * 5 / 2),
              testing::IsSupersetOf({"storing b", "loading b", "storing c"}));
  EXPECT_EQ(plugin.calls_of_whole, 1);
}

TEST_F(Stages, AStepThatNeitherSplitsNorFitsIsRefused) {
  engine::RunRequest request = job({copy("whole", "a", "b")}, {"b"});
  request.memory_limit = buffer_bytes;
  const results::Report report = host.run(request);
  ASSERT_TRUE(report.error);
  EXPECT_THAT(report.error->what(), mentions("steps[0] (copy.whole)", "cannot be split"));
}

}  // namespace
}  // namespace kerndock::test
