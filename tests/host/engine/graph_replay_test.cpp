#include "engine_test.hpp"
#include "host/scoped_variable.hpp"

namespace kerndock::test {
namespace {

/// Every step counts as small here, so that the machine's speed has no say in what is recorded.
struct GraphReplay : EngineTest {
  /// Steps that copy "a" to "b1", "b1" to "b2", and so on.
  static std::vector<std::string> chain(int length) {
    std::vector<std::string> steps{copy("rows", "a", "b1")};
    for (int step = 1; step < length; ++step) {
      steps.push_back(copy("rows", fmt::format("b{}", step), fmt::format("b{}", step + 1)));
    }
    return steps;
  }

  const ScopedVariable small_step_limit{"KERNDOCK_EMU_GRAPH_MS", "1000000"};
};

TEST_F(GraphReplay, ALongRepeatCallsItsOpOnlyToRecordIt) {
  const results::Report report = run_and_pass(job({repeat(2001, chain(1))}, {"b1"}));
  EXPECT_EQ(report.steps[0].runs, 2001);
  EXPECT_LT(plugin.calls_of_rows, 400);
}

TEST_F(GraphReplay, AShortRepeatRunsPlainly) {
  run_and_pass(job({repeat(20, chain(1))}, {"b1"}));
  EXPECT_EQ(plugin.calls_of_rows, 20);
}

TEST_F(GraphReplay, AnOpThatIsNotCapturableIsCalledInEveryPassBetweenTheGraphs) {
  std::vector<std::string> body = chain(8);
  body.push_back(copy("whole", "b8", "c"));
  const results::Report report = run_and_pass(job({repeat(100, body)}, {"c"}));
  EXPECT_EQ(plugin.calls_of_whole, 100);
  EXPECT_EQ(report.steps[7].runs, 100);
  EXPECT_LT(plugin.calls_of_rows, 8 * 20);
}

TEST_F(GraphReplay, AWarmHostMergesALongStretchFromTheSecondRunOn) {
  const engine::RunRequest request = job(chain(20), {"b20"});
  EXPECT_TRUE(run_and_pass(request).steps[10].ms);
  const results::Report second = run_and_pass(request);
  EXPECT_FALSE(second.steps[10].ms);  // a step in a graph has no time of its own
  EXPECT_EQ(second.steps[10].runs, 1);
}

TEST_F(GraphReplay, ASanitizedRunRecordsNothing) {
  engine::RunRequest request = job({repeat(200, chain(1))}, {"b1"});
  request.sanitize = true;
  run_and_pass(request);
  EXPECT_EQ(plugin.calls_of_rows, 200);
}

}  // namespace
}  // namespace kerndock::test
