#include <fmt/core.h>

#include "fixture_test.hpp"

namespace kerndock::test {
namespace {

class StreamOrder : public FixtureTest {
 protected:
  /// Every op of the fixtures gives 2 * x + 5. The steps around it must keep their places too.
  Outcome run_slowly(const std::string& op) const {
    return run_job(fmt::format(R"({{"buffers": {{"x": {{"shape": 50, "fill": "i"}}}},
      "steps": [{{"repeat": 4, "steps": [
        {{"op": "vector.add_constant", "args": {{"x": "x", "value": -5, "out": "x"}}}},
        {{"op": "{}", "args": {{"x": "x", "out": "x", "cycles": {}}}}}]}}],
      "checks": [{{"buffer": "x", "equals": "16 * i - 75"}}]}})",
                               op, on_emu() ? 0 : 5'000'000));
  }

  /// Repeats quick steps often enough to put them into a graph. Each pass leaves x as it was.
  Outcome run_often(const std::string& op) const {
    return run_job(fmt::format(R"({{"buffers": {{"x": {{"shape": 50, "fill": 1}}}},
      "steps": [{{"repeat": 300, "steps": [
        {{"op": "{}", "args": {{"x": "x", "out": "x"}}}},
        {{"op": "vector.add_constant", "args": {{"x": "x", "value": -6, "out": "x"}}}}]}}],
      "checks": [{{"buffer": "x", "equals": 1}}]}})",
                               op));
  }
};
KERNDOCK_ON_EVERY_DEVICE(StreamOrder);

TEST_P(StreamOrder, AnOpsOwnStreamKeepsOrderWithTheDefaultOneAndWithTheOtherSteps) {
  for (const std::string op :
       {"there_and_back", "there_and_back_elementwise", "aside", "aside_elementwise"}) {
    EXPECT_THAT(run_slowly("stream_order." + op), passes()) << op;
    EXPECT_THAT(run_often("stream_order." + op), passes()) << op;
  }
}

TEST_P(StreamOrder, ALibraryOnItsDefaultStreamKeepsOrderWithBareLaunches) {
  if (on_emu() || !exists(build_folder() / "tests/sdk/vendor_order.so"))
    GTEST_SKIP() << "this needs cuBLAS and a GPU";
  for (const std::string op : {"there_and_back", "there_and_back_elementwise"}) {
    EXPECT_THAT(run_slowly("vendor_order." + op), passes()) << op;
    EXPECT_THAT(run_often("vendor_order." + op), passes()) << op;
  }
}

TEST_P(StreamOrder, OnlyAKernelWhosePtxCanWaitIsLaunchedProgrammatically) {
  if (on_emu()) GTEST_SKIP() << "only a GPU launches a kernel programmatically";
  const auto is_programmatic = [&](const std::string& plugin) {
    EXPECT_THAT(run_steps(fmt::format(
                    R"({{"op": "{}.is_programmatic", "args": {{"answer": "x"}}}})", plugin)),
                passes());
    return result().at(0);
  };
  EXPECT_EQ(is_programmatic("stream_order"), 0);
  if (kerndock({"devices", "--json"}).json()["devices"][0]["compute_capability"] == "9.0") {
    EXPECT_EQ(is_programmatic("stream_order_90"), 1);
  }
}

}  // namespace
}  // namespace kerndock::test
