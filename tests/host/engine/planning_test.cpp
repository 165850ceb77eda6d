#include "engine_test.hpp"

namespace kerndock::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using Planning = EngineTest;
using Liveness = EngineTest;

TEST_F(Planning, TypesFollowFromStepToStepAndNothingRuns) {
  const plan::Plan plan = host.plan(job({copy("rows", "a", "b"), copy("whole", "b", "c")}, {"c"}));
  EXPECT_EQ(plan.final_types.at("c").dtype, DType::float32);
  EXPECT_THAT(plan.final_types.at("c").shape, ElementsAre(65536));
  EXPECT_EQ(plan.steps[1].label, "steps[1] (copy.whole)");
  EXPECT_THAT(plan.steps[1].reads, ElementsAre("b"));
  EXPECT_THAT(plan.steps[1].writes, ElementsAre("c"));
  EXPECT_EQ(plugin.calls_of_rows + plugin.calls_of_whole, 0);
}

TEST_F(Planning, ABufferThatOnlyALaterStepMakesIsRefused) {
  const auto request = job({copy("rows", "later", "b"), copy("rows", "a", "later")}, {});
  EXPECT_THAT([&] { host.plan(request); }, fails_with("steps[0]", "later"));
}

TEST_F(Planning, ARepeatIsReplayableOnlyIfAllOfItsBodyIs) {
  const std::string rows = copy("rows", "a", "b");
  const plan::Plan plan =
      host.plan(job({repeat(3, {rows}), repeat(3, {rows, copy("whole", "b", "c")})}, {}));
  EXPECT_TRUE(plan.steps[0].replayable);
  EXPECT_FALSE(plan.steps[1].replayable);
  EXPECT_TRUE(plan.steps[1].body[0].replayable);
  EXPECT_EQ(plan.step_count, 3);
}

TEST_F(Liveness, ABufferEndsWithTheLastStepThatUsesIt) {
  const plan::Plan plan = host.plan(
      job({copy("rows", "a", "b"), copy("rows", "b", "c"), copy("rows", "a", "d")}, {"d"}));
  EXPECT_THAT(plan.steps[0].last_uses, IsEmpty());
  EXPECT_THAT(plan.steps[1].last_uses, ElementsAre("b", "c"));
  EXPECT_THAT(plan.steps[2].last_uses, ElementsAre("a"));
}

TEST_F(Liveness, ACheckedBufferOutlivesEveryStep) {
  const plan::Plan plan =
      host.plan(job({copy("rows", "a", "b"), copy("rows", "b", "c")}, {"b", "c"}));
  EXPECT_THAT(plan.results, testing::IsSupersetOf({"b", "c"}));
  EXPECT_THAT(plan.steps[1].last_uses, IsEmpty());
}

TEST_F(Liveness, WhatARepeatUsesLastsUntilItsLastPass) {
  const std::string step = repeat(3, {copy("rows", "a", "b"), copy("rows", "b", "c")});
  const plan::Plan plan = host.plan(job({step}, {"c"}));
  EXPECT_THAT(plan.steps[0].last_uses, testing::UnorderedElementsAre("a", "b"));
  for (const plan::PlannedStep& inner : plan.steps[0].body) EXPECT_THAT(inner.last_uses, IsEmpty());
}

}  // namespace
}  // namespace kerndock::test
