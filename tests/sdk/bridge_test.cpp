#include "fixture_test.hpp"

namespace kerndock::test {
namespace {

using testing::ElementsAre;

using Bridge = FixtureTest;
KERNDOCK_ON_EVERY_DEVICE(Bridge);

TEST_P(Bridge, OrdersBareAndPerThreadLaunchesFromTwoFilesWithTheOtherSteps) {
  ASSERT_THAT(run_job(R"({"buffers": {"x": {"dtype": "int32", "shape": [100003], "fill": "i % 9"}},
    "steps": [{"repeat": 5, "steps": [
      {"op": "sdk_tutorial.twice", "args": {"x": "x", "out": "x"}},
      {"op": "vector.add_constant", "args": {"x": "x", "value": 1, "out": "x"}},
      {"op": "sdk_tutorial.triple", "args": {"x": "x", "out": "x"}}]}],
    "outputs": {"x": "result.raw"}})"),
              passes());
  std::vector<int32_t> want(100'003);
  for (int index = 0; index < std::ssize(want); ++index) {
    want[index] = index % 9;
    for (int pass = 0; pass < 5; ++pass) want[index] = 3 * (2 * want[index] + 1);
  }
  EXPECT_EQ(result(), want);
}

TEST_P(Bridge, AllocatesCopiesAndClearsMemory) {
  ASSERT_THAT(
      run_steps(R"({"op": "sdk_tutorial.round_trip", "args": {"x": "x", "out": "y"}})", "y"),
      passes());
  EXPECT_THAT(result(), ElementsAre(0, 14, 2, 10));
}

TEST_P(Bridge, CopiesToAndFromSymbolsWhichKeepTheirValues) {
  ASSERT_THAT(run_steps(R"({"op": "sdk_tutorial.polynomial", "args": {"x": "x", "square": 100}},
                           {"op": "sdk_tutorial.polynomial", "args": {"x": "x", "square": 0}})"),
              passes("4 threads so far\n8 threads so far"));
  EXPECT_THAT(result(), ElementsAre(25511, 1111, 49711, 9311));
}

TEST_P(Bridge, OffersEventsAndStreams) {
  ASSERT_THAT(run_steps(R"({"op": "sdk_tutorial.timed", "args": {"x": "x", "out": "y"}})", "y"),
              passes("time went forward"));
  EXPECT_THAT(result(), ElementsAre(20, 4, 28, 12));
}

TEST_P(Bridge, DescribesTheDeviceAsTheCommandDoes) {
  const Outcome outcome = run_steps(R"({"op": "sdk_tutorial.properties", "args": {"out": "x"}})");
  ASSERT_THAT(outcome, passes());
  const nlohmann::json listing = kerndock({"devices", "--json"}).json();
  int multiprocessors = -1;
  for (const nlohmann::json& listed : listing["devices"]) {
    if (listed["id"] == outcome.json()["devices"][0]) multiprocessors = listed["multiprocessors"];
  }
  EXPECT_THAT(result(), ElementsAre(32, 1024, multiprocessors, testing::_));
}

TEST_P(Bridge, SendsHostAndDevicePrintingToStandardError) {
  const Outcome outcome = run_steps(R"({"op": "sdk_tutorial.chatter", "args": {"x": "x"}})");
  EXPECT_THAT(outcome.err, mentions("the host says hello\n", "thread 2 sees 7\n"));
  EXPECT_EQ(outcome.json()["status"], "passed");
}

TEST_P(Bridge, NamesACallThatEmuDoesNotOfferEvenIfThePluginIgnoresTheError) {
  EXPECT_THAT(
      run_steps(R"({"op": "sdk_tutorial.share_event"})"),
      on_emu() ? is_refused(3, "steps[0]", "cudaIpcGetEventHandle", ".gpu_only()") : passes());
}

TEST_P(Bridge, RefusesToResetTheDevice) {
  EXPECT_THAT(run_steps(R"({"op": "sdk_tutorial.reset"})"),
              is_refused(4, "steps[0]", "cudaDeviceReset", "remove the call"));
}

TEST_P(Bridge, ReportsALaunchThatFailedUnchecked) {
  EXPECT_THAT(run_job(R"({"buffers": {"x": {"dtype": "int32", "shape": [2000]}},
                          "steps": [{"op": "sdk_tutorial.chatter", "args": {"x": "x"}}]})"),
              is_refused(2, "steps[0] (sdk_tutorial.chatter)", "block"));
}

TEST_P(Bridge, RunsDeviceCodeThatIsLinkedAcrossFiles) {
  ASSERT_THAT(run_steps(R"({"op": "sdk_linked.apply", "args": {"x": "x", "offset": 100}})"),
              passes());
  EXPECT_THAT(result(), ElementsAre(-125, -101, -149, -109));
}

TEST_P(Bridge, RunsALaunchFromAThreadOfTheOps) {
  ASSERT_THAT(run_steps(R"({"op": "sdk_detours.from_thread", "args": {"x": "x"}})"), passes());
  EXPECT_THAT(result(), ElementsAre(-5, -1, -7, -3));
}

TEST_P(Bridge, RunsALaunchFromALibraryWithItsOwnRuntime) {
  const Outcome outcome = run_steps(R"({"op": "sdk_helped.apply", "args": {"x": "x"}})");
  if (on_emu() && has_gpu()) {
    EXPECT_THAT(outcome, is_refused(3, "sdk_helper", "reach a GPU"));
    return;
  }
  ASSERT_THAT(outcome, passes());
  EXPECT_THAT(result(), ElementsAre(50, 10, 70, 30));
}

TEST_P(Bridge, NamesACallFromAStaticConstructor) {
  EXPECT_THAT(run_steps(R"({"op": "sdk_early.apply", "args": {"x": "x"}})"),
              exits_with(3, {"cudaMemcpyToSymbol", "being loaded"}));
}

TEST_P(Bridge, RefusesLargeSharedMemoryWithoutOptingIn) {
  EXPECT_THAT(run_steps(R"({"op": "sdk_detours.greedy", "args": {"x": "x"}})"),
              exits_with(2, {"steps[0]", "shared memory"}));
}

using BridgeOnEmu = FixtureTest;
KERNDOCK_ON_EMU(BridgeOnEmu);

TEST_P(BridgeOnEmu, SharesAManagedVariableBetweenHostAndKernel) {
  EXPECT_THAT(run_steps(R"({"op": "sdk_managed.sum", "args": {"x": "x"}})"),
              passes("the total is 1116"));
}

}  // namespace
}  // namespace kerndock::test
