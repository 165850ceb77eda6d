#include <cmath>

#include "tuning_test.hpp"

namespace kerndock::test {
namespace {

class ReplayCommand : public CommandTest {
 protected:
  /// 30 x 30 configurations whose time is least, 1 ms, at a=20, b=7.
  ReplayCommand() {
    Json results = Json::array();
    for (int a = 0; a < 30; ++a) {
      for (int b = 0; b < 30; ++b) {
        const double ms = 1 + 0.1 * std::abs(a - 20) + 0.2 * std::abs(b - 7);
        results.push_back({{"configuration", {{"a", a}, {"b", b}}},
                           {"times", {{"runtimes", {ms}}}},
                           {"measurements", {{{"name", "time"}, {"value", ms}, {"unit", "ms"}}}},
                           {"invalidity", "correct"},
                           {"correctness", 1}});
      }
    }
    scratch.write("record.json",
                  Json{{"metadata", {{"timeunit", "milliseconds"}}}, {"results", results}}.dump());
  }

  Json replay(std::vector<std::string> more) const {
    more.insert(more.begin(), {"tune", "--replay", "record.json", "--json"});
    const Outcome outcome = kerndock(std::move(more));
    EXPECT_THAT(outcome, passes());
    return outcome.json();
  }
};

TEST_F(ReplayCommand, ASpaceWithinTheBudgetIsSwept) {
  const Json result = replay({"--budget", "1e3"});
  EXPECT_EQ(result["evaluated"], 900);
  EXPECT_EQ(result["best"], Json::parse(R"({"config": {"a": 20, "b": 7}, "ms": 1.0})"));
}

TEST_F(ReplayCommand, ALargerOneIsSearchedRepeatablyBySeed) {
  const Json result = replay({"--budget", "40", "--seed", "1"});
  EXPECT_EQ(result["space"], 900);
  EXPECT_EQ(result["evaluated"], 40);
  EXPECT_EQ(result, replay({"--budget", "40", "--seed", "1"}));
  EXPECT_NE(result["steps"][0]["trials"],
            replay({"--budget", "40", "--seed", "2"})["steps"][0]["trials"]);
}

TEST_F(ReplayCommand, AT1FileNarrowsTheRecord) {
  const auto t1_with = [&](const char* name) {
    scratch.write("space.json", fmt::format(R"({{"ConfigurationSpace": {{"TuningParameters": [
      {{"Name": "{}", "Type": "int", "Values": "[1, 2]"}}]}}, "KernelSpecification": {{}}}})",
                                            name));
  };
  t1_with("a");
  const Json result = replay({"space.json"});
  EXPECT_EQ(result["space"], 60);
  EXPECT_EQ(result["best"]["config"], Json({{"a", 2}, {"b", 7}}));
  t1_with("c");
  EXPECT_THAT(kerndock({"tune", "space.json", "--replay", "record.json"}),
              is_refused(2, "no parameter \"c\""));
}

TEST_F(ReplayCommand, AFileThatCannotNarrowTheRecordIsNotPassedOverInSilence) {
  const std::vector<std::string> words{"tune", "a.json", "--replay", "record.json", "--count"};
  scratch.write("a.json", R"({"ConfigurationSpace": {},})");
  EXPECT_THAT(kerndock(words), is_refused(2, "a.json", "trailing comma"));
  scratch.write("a.json", R"({"steps": []})");
  EXPECT_THAT(kerndock(words), passes("900", "only a T1 file narrows a record"));
}

TEST_F(ReplayCommand, WrongUsageIsNamed) {
  EXPECT_THAT(kerndock({"tune"}), is_refused(2, "give a job or a T1 file"));
  EXPECT_THAT(kerndock({"tune", "--replay", "none.json"}), is_refused(2, "none.json"));
  EXPECT_THAT(kerndock({"tune", "--replay", "record.json", "--budget", "0"}),
              is_refused(2, "--budget"));
}

}  // namespace
}  // namespace kerndock::test
