#include "job/space.hpp"

#include "host/job/spaces.hpp"
#include "support/errors.hpp"

namespace kerndock::test {
namespace {

using testing::ElementsAre;
using Indexes = std::vector<job::ValueIndex>;

std::vector<job::Parameter> a_and_b() {
  const auto number = [](int64_t value) { return Number(value); };
  return {{"A", {number(0), number(2), number(3)}}, {"B", {number(1), number(3)}}};
}

/// Describes the configurations of A and B that meet the conditions, in which `limit` is 6.
std::vector<std::string> valid_under(const std::vector<std::string>& texts) {
  return listing(job::Space(a_and_b(), conditions(texts), Names{{"limit", Number(int64_t{6})}}));
}

TEST(Space, TheFirstParameterVariesSlowest) {
  const job::Space space = space_of({counting("a", 1, 2), {"t", {"float", "half"}}});
  EXPECT_THAT(listing(space),
              ElementsAre("a=1, t=float", "a=1, t=half", "a=2, t=float", "a=2, t=half"));
}

TEST(Space, WithoutParametersItHasOneConfigurationUnlessAConditionIsFalse) {
  EXPECT_EQ(space_of({}).size(), 1);
  EXPECT_EQ(space_of({}).index_of({}), 0);
  EXPECT_EQ(space_of({}, {"1 > 2"}).size(), 0);
}

TEST(Space, ConditionsSeeTheParametersAndTheOuterScope) {
  const job::Space space({counting("a", 1, 6), counting("b", 1, 6)},
                         conditions({"a * b == n", "a < b"}), Names{{"n", Number(int64_t{6})}});
  EXPECT_THAT(listing(space), ElementsAre("a=1, b=6", "a=2, b=3"));
  EXPECT_THAT(valid_under({"0 < A * B <= limit"}), ElementsAre("A=2, B=1", "A=2, B=3", "A=3, B=1"));
  EXPECT_THAT(valid_under({"limit < 0"}), testing::IsEmpty());
}

TEST(Space, AConditionGuardsALaterOneEvenIfItWaitsForALaterParameter) {
  const job::Space space =
      space_of({counting("a", 0, 2), counting("b", 0, 1)}, {"a * b != 0", "2 // a == 1"});
  EXPECT_THAT(listing(space), ElementsAre("a=2, b=1"));
  EXPECT_THAT(valid_under({"A * B > 0", "limit // A == 2"}), ElementsAre("A=3, B=1", "A=3, B=3"));
}

TEST(Space, AnUnguardedDivisionNamesItsConditionAndConfiguration) {
  EXPECT_THAT(
      [] { space_of({counting("a", 0, 2), counting("b", 5, 6)}, {"2 // a == 1", "a != 0"}); },
      fails_with("where[0]", "a=0, b=5", "divides by zero"));
  EXPECT_THAT([] { valid_under({"limit // A == 2", "A * B > 0"}); },
              fails_with("where[0], with A=0, B=1", "divides by zero"));
}

TEST(Space, AConditionCannotUseTextOrAnUnknownName) {
  EXPECT_THAT([] { space_of({{"t", {"float"}}}, {"t == 1"}); }, fails_with("\"t\" is text"));
  EXPECT_THAT([] { space_of({counting("tile", 1, 2)}, {"tiel > 1"}); },
              fails_with("tiel", "\"tile\""));
}

TEST(Space, ConditionsPruneAProductThatCouldNeverBeListed) {
  std::vector<job::Parameter> parameters{counting("p0", 1, 10)};
  std::vector<std::string> equalities;
  for (int k = 1; k < 30; ++k) {
    parameters.push_back(counting(fmt::format("p{}", k), 1, 10));
    equalities.push_back(fmt::format("p{} == p{}", k, k - 1));
  }
  EXPECT_EQ(space_of(parameters, equalities).size(), 10);
}

TEST(Space, TheFirstValidOneIsFoundInASpacePastTheLimit) {
  const std::vector parameters{counting("a", 1, 999), counting("b", 1, 999), counting("c", 1, 999)};
  EXPECT_EQ(first_valid(parameters, conditions({"a > 500", "c == 7"}), Names()),
            (Indexes{500, 0, 6}));
  EXPECT_EQ(first_valid(parameters, conditions({"a < 0"}), Names()), std::nullopt);
  EXPECT_THAT([&] { space_of(parameters); }, fails_with("more than 4000000"));
}

TEST(Space, AGivenConfigurationIsHeldToTheFirstConditionThatItBreaks) {
  const std::vector parameters{counting("a", 0, 3)};
  const auto where = conditions({"a > 0", "6 // a > 2"});
  EXPECT_EQ(broken_condition(parameters, where, Names(), Indexes{0}), &where.at(0));
  EXPECT_EQ(broken_condition(parameters, where, Names(), Indexes{3}), &where.at(1));
  EXPECT_EQ(broken_condition(parameters, where, Names(), Indexes{2}), nullptr);
}

TEST(Space, AConditionBetweenTwoParametersIsTestedWithoutListingTheSpace) {
  const auto where = conditions({"A > 0", "B > A"});
  EXPECT_EQ(first_valid(a_and_b(), where, Names()), (Indexes{1, 1}));
  EXPECT_EQ(broken_condition(a_and_b(), where, Names(), Indexes{2, 0}), &where.at(1));
}

TEST(Space, AnExplicitListIsSortedAndSearchable) {
  const job::Space space({counting("a", 1, 2), counting("b", 1, 2)}, {{1, 1}, {0, 1}, {1, 1}});
  EXPECT_THAT(listing(space), ElementsAre("a=1, b=2", "a=2, b=2"));
  EXPECT_EQ(space.index_of(Indexes{1, 1}), 1);
  EXPECT_EQ(space.index_of(Indexes{1, 0}), std::nullopt);
}

TEST(Space, AParameterNeedsDistinctValuesAndItsOwnName) {
  EXPECT_THAT([] { space_of({{"a"}}); }, fails_with("\"a\" has 0 values"));
  EXPECT_THAT([] { space_of({{"a", {"x", "x"}}}); }, fails_with("x twice"));
  const Number four(int64_t{4});
  EXPECT_THAT([&] { space_of({{"a", {four, four}}}); }, fails_with("the value 4 twice"));
  EXPECT_THAT([] { space_of({{"a", {"x"}}, {"a", {"y"}}}); }, fails_with("\"a\" is repeated"));
}

}  // namespace
}  // namespace kerndock::test
