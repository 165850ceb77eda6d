#include "job/space.hpp"

#include "support/errors.hpp"

namespace kerndock::test {
namespace {

/// A scope whose only name is the var `limit`, which is 6.
class LimitScope final : public expr::Scope {
 public:
  std::optional<expr::Binding> find(std::string_view name) const override {
    if (name == "limit") return Number(int64_t{6});
    return std::nullopt;
  }
  std::vector<std::string> names() const override { return {"limit"}; }
};

job::Parameter parameter(const std::string& name, const std::vector<int64_t>& values) {
  job::Parameter result{name};
  for (const int64_t value : values) result.values.emplace_back(Number(value));
  return result;
}

std::vector<job::Value> conditions(const std::vector<std::string>& texts) {
  std::vector<job::Value> values;
  values.reserve(texts.size());
  for (const std::string& text : texts) {
    values.push_back({fmt::format("where[{}]", values.size()), expr::Expression::parse(text)});
  }
  return values;
}

std::vector<job::Parameter> a_and_b() {
  return {parameter("A", {0, 2, 3}), parameter("B", {1, 3})};
}

/// Describes the configurations of A and B that meet the conditions.
std::vector<std::string> valid_under(const std::vector<std::string>& texts) {
  const job::Space space(a_and_b(), conditions(texts), LimitScope());
  std::vector<std::string> lines;
  lines.reserve(space.size());
  for (size_t k = 0; k < space.size(); ++k) lines.push_back(describe_config(space.config(k)));
  return lines;
}

TEST(JobSpace, HoldsTheValidConfigurationsWithTheFirstParameterSlowest) {
  EXPECT_THAT(valid_under({"0 < A * B <= limit"}),
              testing::ElementsAre("A=2, B=1", "A=2, B=3", "A=3, B=1"));
  EXPECT_THAT(valid_under({"limit < 0"}), testing::IsEmpty());
}

TEST(JobSpace, AnEarlierConditionGuardsALaterOneEvenIfItNeedsMoreParameters) {
  EXPECT_THAT(valid_under({"A * B > 0", "limit // A == 2"}),
              testing::ElementsAre("A=3, B=1", "A=3, B=3"));
  EXPECT_THAT([] { valid_under({"limit // A == 2", "A * B > 0"}); },
              fails_with("where[0], with A=0, B=1", "divides by zero"));
}

TEST(JobSpace, TheFirstValidConfigurationAndABrokenConditionAreFoundAlone) {
  const std::vector<job::Value> where = conditions({"A > 0", "B > A"});
  EXPECT_EQ(job::first_valid(a_and_b(), where, LimitScope()), (std::vector<job::ValueIndex>{1, 1}));
  const std::vector<job::ValueIndex> three_and_one{2, 0};
  EXPECT_EQ(job::broken_condition(a_and_b(), where, LimitScope(), three_and_one), &where[1]);
}

TEST(JobSpace, AListOfConfigurationsIsSortedAndCountsARepeatOnce) {
  const job::Space space(a_and_b(), {{2, 1}, {0, 1}, {2, 1}});
  EXPECT_EQ(space.size(), 2U);
  EXPECT_EQ(space.index_of(std::vector<job::ValueIndex>{2, 1}), 1U);
  EXPECT_FALSE(space.index_of(std::vector<job::ValueIndex>{1, 1}));
}

TEST(JobSpace, WithoutParametersThereIsOneConfiguration) {
  EXPECT_EQ(job::Space({}, {}, LimitScope()).size(), 1U);
}

TEST(JobSpace, BadParametersAreRefused) {
  const auto space_of = [](const std::vector<job::Parameter>& parameters) {
    return [parameters] { return job::Space(parameters, conditions({"A"}), LimitScope()); };
  };
  EXPECT_THAT(space_of({parameter("A", {1}), parameter("A", {2})}), fails_with("is repeated"));
  EXPECT_THAT(space_of({parameter("A", {4, 4})}), fails_with("the value 4 twice"));
  EXPECT_THAT(space_of({parameter("A", {})}), fails_with("has 0 values"));
  EXPECT_THAT(space_of({{"A", {std::string("float")}}}), fails_with("\"A\" is text"));
}

}  // namespace
}  // namespace kerndock::test
