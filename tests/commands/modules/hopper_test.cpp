#include "commands/modules/module_test.hpp"

namespace kerndock::test {
namespace {

/// Runs the kernels of fixtures/hopper.cu. On emu they run under the sanitizer.
class Hopper : public ModuleTest {
 protected:
  void SetUp() override {
    ModuleTest::SetUp();
    if (!IsSkipped() && !has_hopper()) GTEST_SKIP() << "needs sm_90";
  }

  /// `step` holds the keys of the one step, and `equals` the value of the buffer "out".
  Outcome run_kernel(std::string_view buffers, std::string_view step,
                     std::string_view equals) const {
    const std::string file =
        (source_folder() / "tests/commands/modules/fixtures/hopper.cu").string();
    std::vector<std::string> flags = more_flags;
    if (on_emu()) flags.emplace_back("--sanitize");
    return run_job(fmt::format(R"({{"defines": {{"MISTAKE": "{}"}}, "buffers": {{{}}},
                         "steps": [{{"module": {}, {}}}],
                         "checks": [{{"buffer": "out", "equals": "{}"}}]}})",
                               mistake, buffers, nlohmann::json(file).dump(), step, equals),
                   flags);
  }

  Outcome swap_halves(int blocks = 4) const {
    return run_kernel(R"("out": {"shape": 128, "fill": "i"})",
                      fmt::format(R"("kernel": "swap_halves", "args": ["out"],
                                     "launch": {{"grid": {}, "block": 32, "cluster": 2}})",
                                  blocks),
                      "i - 32 if i // 32 % 2 else i + 32");
  }

  /// The tensor has 12 rows of 32 floats, and its element i is i + 1.
  Outcome show_box(int columns, int swizzle, int top, std::string_view equals) const {
    return run_kernel(
        fmt::format(R"("x": {{"shape": [12, 32], "fill": "i + 1"}}, "out": {{"shape": {}}})",
                    8 * columns),
        fmt::format(R"("kernel": "show_box", "launch": {{"grid": 1, "block": {}}},
                       "args": [{{"tensor_map": "x", "box": [8, {}], "swizzle": {}, "const": true}}, "out", {}])",
                    8 * columns, columns, swizzle, top),
        equals);
  }

  Outcome show_first_box() const { return show_box(32, 0, 0, "i + 1"); }

  Outcome store_box() const {
    return run_kernel(R"("out": {"shape": [8, 8], "fill": 0})",
                      R"("kernel": "store_box", "args": [{"tensor_map": "out", "box": [8, 8]}],
                         "launch": {"grid": 1, "block": 64})",
                      "i - 35 if i >= 32 and i % 8 >= 4 else 0");
  }

  Outcome multicast_and_add() const {
    return run_kernel(
        R"("x": {"shape": 32, "fill": "i"}, "out": {"shape": 32, "fill": 1})",
        R"("kernel": "multicast_and_add", "args": ["x", "out"], "launch": {"grid": 2, "block": 1})",
        "2 * i + 1");
  }

  Outcome warpgroup_product() const {
    return run_kernel(
        R"("out": {"shape": 512})",
        R"("kernel": "warpgroup_product", "args": ["out"], "launch": {"grid": 1, "block": 128})",
        "1240 + 120 * (i // 8 - i % 8) - 16 * (i // 8) * (i % 8)");
  }

  std::string mistake = "none";
  std::vector<std::string> more_flags;
};

TEST_P(Hopper, TheBlocksOfAClusterShareTheirMemory) { EXPECT_THAT(swap_halves(), passes()); }

TEST_P(Hopper, AGridMustBeMadeOfWholeClusters) {
  EXPECT_THAT(swap_halves(3), is_refused(2, "steps[0]", "cluster"));
}

TEST_P(Hopper, ALoadFillsInWhatLiesOutsideTheTensor) {
  EXPECT_THAT(show_box(32, 0, 8, "i + 257 if i < 128 else 0"), passes());
  EXPECT_THAT(show_box(32, 0, -2, "i - 63 if i >= 64 else 0"), passes());
}

TEST_P(Hopper, ASwizzlePermutesTheChunksOfEachLine) {
  for (const int columns : {8, 16, 32}) {
    const std::string source = fmt::format("(i ^ (i // 32 % {} * 4))", columns / 4);
    EXPECT_THAT(show_box(columns, 4 * columns, 0,
                         fmt::format("{0} // {1} * 32 + {0} % {1} + 1", source, columns)),
                passes());
  }
}

TEST_P(Hopper, ATensorMapThatTheDriverWouldRefuseIsBadInput) {
  EXPECT_THAT(show_box(3, 0, 0, "0"), exits_with(2, {"steps[0].args[0]", "16 bytes"}));
  EXPECT_THAT(show_box(32, 48, 0, "0"), exits_with(2, {"swizzle of 0, 32, 64 or 128"}));
}

TEST_P(Hopper, AStoreSkipsWhatLiesOutsideTheTensor) { EXPECT_THAT(store_box(), passes()); }

TEST_P(Hopper, AMulticastReachesEachBlockAndBulkReductionsAddUp) {
  EXPECT_THAT(multicast_and_add(), passes());
}

TEST_P(Hopper, AWarpgroupMultipliesTilesInSharedMemory) {
  EXPECT_THAT(warpgroup_product(), passes());
}

TEST_P(Hopper, EightBitFloatsRoundToEvenAndSaturate) {
  EXPECT_THAT(
      run_kernel(R"("out": {"dtype": "float32", "values": [17, 19, 1000, -0.0011]})",
                 R"("kernel": "round_to_e4m3", "args": ["out"], "launch": {"grid": 1, "block": 2})",
                 "16 if i == 0 else 20 if i == 1 else 448 if i == 2 else -1 / 512"),
      passes());
}

TEST_P(Hopper, AFragmentIsStoredTransposed) {
  EXPECT_THAT(
      run_kernel(
          R"("out": {"dtype": "uint16", "shape": 64})",
          R"("kernel": "store_transposed", "args": ["out"], "launch": {"grid": 1, "block": 32})",
          "i % 8 * 8 + i // 8"),
      passes());
}

TEST_P(Hopper, OneElectedThreadOfEachWarpAddsAVector) {
  EXPECT_THAT(
      run_kernel(
          R"("out": {"shape": 4, "fill": 0})",
          R"("kernel": "elect_and_add", "args": ["out"], "launch": {"grid": 1, "block": 96})",
          "3 * (i + 1)"),
      passes());
}

KERNDOCK_ON_EVERY_DEVICE(Hopper);

class HopperOnEmu : public Hopper {
 protected:
  static void expect_finding(const Outcome& outcome, std::string_view kind,
                             const std::string& words) {
    ASSERT_THAT(outcome, exits_with(1));
    const nlohmann::json finding = outcome.json()["findings"][0];
    EXPECT_EQ(finding["kind"], kind);
    EXPECT_THAT(finding["message"].get<std::string>(), mentions(words));
  }
};

TEST_P(HopperOnEmu, AnOlderArchitectureHasNoClusters) {
  more_flags = {"--arch", "sm_80"};
  EXPECT_THAT(swap_halves(), exits_with(3, {"cluster"}));
}

TEST_P(HopperOnEmu, AVisitToABlockThatMayNotHaveStartedIsFound) {
  mistake = "visits_before_start";
  expect_finding(swap_halves(), "race", "may not have started");
}

TEST_P(HopperOnEmu, AVisitToABlockThatMayHaveLeftIsFound) {
  mistake = "leaves_early";
  expect_finding(swap_halves(), "freed", "left its cluster");
}

TEST_P(HopperOnEmu, AMulticastToABlockThatDoesNotWaitForItIsFound) {
  mistake = "leaves_before_multicast_arrives";
  expect_finding(multicast_and_add(), "freed", "no wait for the bulk copy");
}

TEST_P(HopperOnEmu, ATileThatIsReadBeforeItsBarrierCompletesIsFound) {
  mistake = "reads_before_arrival";
  expect_finding(show_first_box(), "race", "may still be writing");
}

TEST_P(HopperOnEmu, AWrongByteCountIsFound) {
  mistake = "expects_too_many_bytes";
  expect_finding(show_first_box(), "byte_count", "expects 16 more bytes");
}

TEST_P(HopperOnEmu, AMissingProxyFenceIsFound) {
  mistake = "omits_proxy_fence";
  expect_finding(store_box(), "race", "no fence.proxy.async");
}

TEST_P(HopperOnEmu, ATileThatIsOverwrittenDuringACopyIsFound) {
  mistake = "overwrites_during_store";
  expect_finding(store_box(), "race", "may still be reading");
}

TEST_P(HopperOnEmu, ATileThatIsOverwrittenDuringAProductIsFound) {
  mistake = "overwrites_during_product";
  expect_finding(warpgroup_product(), "race", "the wgmma of");
}

TEST_P(HopperOnEmu, AnAccumulatorThatIsReadBeforeTheWaitIsFound) {
  mistake = "reads_accumulator_early";
  expect_finding(warpgroup_product(), "race", "no wgmma.wait_group");
}

KERNDOCK_ON_EMU(HopperOnEmu);

}  // namespace
}  // namespace kerndock::test
