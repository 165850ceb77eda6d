#include "host/api/host_test.hpp"

namespace kerndock::test {
namespace {

class EmbeddedTuning : public HostTest {
 protected:
  void tune(std::string_view job) const {
    scratch.write("job.json", job);
    ASSERT_THAT(Process({command_path(), "tune", "job.json", "--device", GetParam(), "--plugin-dir",
                         scratch.path()},
                        scratch.path())
                    .wait(),
                passes());
  }

  /// These two give what Call::configuration() returns with and without a result of tuning.
  static std::pair<std::string, bool> stored(const char* text) { return {text, true}; }
  static std::pair<std::string, bool> not_stored(const char* text) { return {text, false}; }
};
KERNDOCK_ON_EVERY_DEVICE(EmbeddedTuning);

TEST_P(EmbeddedTuning, TheCallerChoosesATunableFromItsValues) {
  install(built("tests/commands/tuning/knobs.so"), "knobs");
  const Floats x{4};
  Floats out{0};
  auto moody = host->call("knobs.moody").bind("x", x).bind("out", out);
  EXPECT_THAT([&] { moody.set_tunable("mood", 3).run(); },
              refuses(KERNDOCK_DEVICE_ERROR, "not in the mood"));
  EXPECT_EQ(moody.configuration(), not_stored(R"({"mood":3})"));
  EXPECT_THAT([&] { moody.set_tunable("mood", 8).run(); },
              refuses(KERNDOCK_INPUT_ERROR, "cannot be 8"));
  moody.reset("mood").set_block(8, 4).run();
  EXPECT_EQ(out[0], 8);
  EXPECT_EQ(moody.configuration(), not_stored(R"({"block_x":8,"block_y":4,"mood":0})"));
}

TEST_P(EmbeddedTuning, ACallUsesTheStoredBestAndSaysSo) {
  install(features_plugin(), "features");
  std::vector<uint32_t> seen(7);
  const auto call = [&] { return host->call("features.report_launch").bind("out", seen); };
  EXPECT_EQ(call().run().configuration(), not_stored("{}"));
  tune(R"({"steps": [{"op": "features.report_launch", "args": {"out": "seen"}}],
           "checks": [{"buffer": "seen", "values": [2, 1, 1, 64, 1, 1, 16]}]})");
  host->load("features");

  EXPECT_EQ(call().run().configuration(), stored(R"({"block":64})"));
  EXPECT_EQ(seen[3], 64);
  EXPECT_THAT(log, testing::ElementsAre(mentions("features.report_launch", "tuned")));
  EXPECT_EQ(call().set_block(32).run().configuration(), not_stored(R"({"block":32})"));
  EXPECT_EQ(seen[3], 32);
  EXPECT_EQ(call().run().set_flags(KERNDOCK_UNTUNED).run().configuration(), not_stored("{}"));
  EXPECT_EQ(seen[3], 3);
}

TEST_P(EmbeddedTuning, AStoredResultServesOtherSizesButNoOtherRank) {
  install(built("tests/commands/tuning/knobs.so"), "knobs");
  tune(R"({"buffers": {"x": {"dtype": "float32", "shape": [4], "fill": "i"}},
           "steps": [{"op": "knobs.geared", "args": {"x": "x", "out": "y"}}]})");
  const Floats four(4);
  const Floats five(5);
  auto geared = host->call("knobs.geared");
  EXPECT_TRUE(geared.bind("x", four).configuration().second);
  const auto tuned = geared.configuration();
  EXPECT_EQ(geared.bind("x", five).configuration(), tuned);
  EXPECT_EQ(geared.bind("x", embed::Tensor(four.data(), {2, 2})).configuration(),
            not_stored(R"({"waits":3000})"));
}

TEST_P(EmbeddedTuning, AnOpThatRefusesTheNearestSizesResultRunsWithItsDefault) {
  install(built("tests/commands/arguments/forms.so"), "forms");
  tune(R"({"buffers": {"x": {"dtype": "float32", "shape": [4096], "fill": "i"}}, "steps": [
           {"op": "forms.paired", "args": {"x": "x", "out": "y"}, "launch": {"block": 64}}]})");
  const Floats x{1, 2, 3};
  Floats out(3);
  auto paired = host->call("forms.paired").set_block(64).bind("x", x).bind("out", out);
  EXPECT_THAT(paired.configuration().first, mentions(R"("pairs":1)"));
  EXPECT_TRUE(paired.configuration().second);
  EXPECT_THAT(paired.run().configuration().first, mentions(R"("pairs":0)"));
  EXPECT_FALSE(paired.configuration().second);
  EXPECT_EQ(out, (Floats{1, 4, 9}));
  EXPECT_THAT([&] { paired.set_tunable("pairs", 1).run(); },
              refuses(KERNDOCK_INPUT_ERROR, "even size"));
}

}  // namespace
}  // namespace kerndock::test
