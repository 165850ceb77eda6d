#include "tuning_test.hpp"

namespace kerndock::test {
namespace {

class Compare : public CommandTest {
 protected:
  static Json step(const std::string& name, double cold, double warm, double error = 0.002) {
    return {{"name", name},
            {"bytes", 1000},
            {"cold", {{"ms", cold}, {"error", error}}},
            {"warm", {{"ms", warm}, {"error", error}}}};
  }

  void write(const char* file, const std::vector<Json>& steps, const char* gpu = "H100") const {
    const Json run{{"set", Json::object()}, {"steps", steps}};
    scratch.write(file, Json{{"version", 1},
                             {"kind", "bench"},
                             {"device", {{"name", gpu}, {"kind", "cuda"}, {"driver", "CUDA 13.0"}}},
                             {"runs", Json::array({run})}}
                            .dump());
  }

  Outcome compare(std::vector<std::string> more = {}) const {
    more.insert(more.begin(), {"compare", "old.json", "new.json", "--json"});
    return kerndock(std::move(more));
  }

  std::string verdict(const Json& after, std::vector<std::string> more = {}) const {
    write("old.json", {step("a", 1, 1)});
    write("new.json", {after});
    const Outcome outcome = compare(std::move(more));
    std::string found = outcome.json()["steps"][0]["verdict"];
    EXPECT_EQ(outcome.status, found == "slower" ? 1 : 0);
    return found;
  }
};

TEST_F(Compare, AChangeCountsOnlyIfItPassesTheThresholdByMoreThanTheNoise) {
  EXPECT_EQ(verdict(step("a", 1.01, 0.99)), "same");
  EXPECT_EQ(verdict(step("a", 1.05, 1.05)), "slower");
  EXPECT_EQ(verdict(step("a", 0.9, 0.9)), "faster");
  EXPECT_EQ(verdict(step("a", 1.021, 1.021)), "unclear");
  EXPECT_EQ(verdict(step("a", 1.05, 1.05, 0.1)), "unclear");
  EXPECT_EQ(verdict(step("a", 1.05, 1.05), {"--threshold", "10%"}), "same");
}

TEST_F(Compare, EitherCacheStateDecidesUnlessTheOtherDisagrees) {
  EXPECT_EQ(verdict(step("a", 1, 1.2)), "slower");
  EXPECT_EQ(verdict(step("a", 0.8, 1.2)), "unclear");
}

TEST_F(Compare, AStepOfAnotherSizeHasNoVerdict) {
  Json larger = step("a", 2, 2);
  larger["bytes"] = 2000;
  EXPECT_EQ(verdict(larger), "unclear");
}

TEST_F(Compare, ANewResultThatIsWrongFailsAndIsNeverCalledFaster) {
  write("old.json", {step("a", 1, 1)});
  write("new.json", {step("a", 0.5, 0.5)});
  Json wrong = Json::parse(read("new.json"));
  wrong["runs"][0]["checks"] = Json::parse(R"([{"passed": true}, {"passed": false}])");
  scratch.write("new.json", wrong.dump());
  EXPECT_THAT(kerndock({"compare", "old.json", "new.json"}),
              exits_with(1, {"a: unclear; the new result failed a check", "did not pass"}));
  EXPECT_THAT(kerndock({"compare", "new.json", "old.json"}),
              exits_with(1, {"a: slower; the old result failed a check"}));

  wrong["runs"][0].update({{"checks", Json::array()}, {"failure", "it did not converge"}});
  scratch.write("new.json", wrong.dump());
  EXPECT_THAT(kerndock({"compare", "old.json", "new.json"}),
              exits_with(1, {"a: unclear; the new result failed: it did not converge"}));
}

TEST_F(Compare, AnErrorInOneRunFailsTheNewResultButNotTheOld) {
  write("old.json", {step("a", 1, 1)});
  Json broken = Json::parse(read("old.json"));
  broken["error"] = {{"message", "job.json n=7: the kernel faulted"}};
  scratch.write("new.json", broken.dump());
  EXPECT_EQ(compare().status, 1);
  EXPECT_THAT(kerndock({"compare", "new.json", "old.json"}), passes("a: same"));
}

TEST_F(Compare, StepsAreMatchedByNameAndOrder) {
  write("old.json", {step("gone", 1, 1), step("a", 1, 1), step("a", 5, 5)});
  write("new.json", {step("a", 1, 1), step("fresh", 9, 9), step("a", 4, 4)});
  EXPECT_THAT(kerndock({"compare", "old.json", "new.json"}),
              passes("a: same", "a: faster", "-20.0%", "fresh: unclear; only the new",
                     "gone: unclear; only the old"));
  write("new.json", {step("other", 1, 1)});
  EXPECT_THAT(compare(), is_refused(2, "no step in common"));
}

TEST_F(Compare, DifferentDevicesAreRefusedUnlessAllowed) {
  write("old.json", {step("a", 1, 1)});
  write("new.json", {step("a", 1, 1)}, "A100");
  EXPECT_THAT(compare(), is_refused(2, "H100", "A100", "--any-device"));
  EXPECT_THAT(compare({"--any-device"}), passes());
}

TEST_F(Compare, AFileThatIsNoResultIsNamed) {
  write("old.json", {step("a", 1, 1)});
  scratch.write("new.json", R"({"steps": []})");
  EXPECT_THAT(compare(), is_refused(2, "new.json", "no result of bench"));
  write("new.json", {Json{{"name", "a"}, {"bytes", 1}}});
  EXPECT_THAT(compare(), is_refused(2, "new.json", "runs[0].steps[0]", "cold"));
  scratch.write("new.json", "\xef\xbb\xbf" + read("old.json") + "\r\n");
  EXPECT_THAT(compare(), passes());
}

}  // namespace
}  // namespace kerndock::test
