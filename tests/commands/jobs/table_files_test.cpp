#include "support/command.hpp"

namespace kerndock::test {
namespace {

using TableFile = CommandTest;

TEST_F(TableFile, ThatStartsByCountingReadsBackWholeWithAWarning) {
  ASSERT_THAT(run_job(R"({"buffers": {"a": {"shape": [2, 3], "fill": "i"}},
                          "outputs": {"a": "a.csv"}})"),
              passes());
  const auto warnings = [&](const std::string& keys) {
    const Outcome outcome = run_job(R"({"checks": [{"buffer": "a", "equals": "i"}],
        "require": "size(a) == 6", "buffers": {"a": {"file": "a.csv", )" +
                                    keys + "}}}");
    EXPECT_THAT(outcome, passes());
    return outcome.json()["warnings"].get<std::vector<std::string>>();
  };
  EXPECT_THAT(warnings(R"("dtype": "int8", "shape": [6])"),
              testing::ElementsAre(mentions("buffers.a", "a.csv", "line 1", "\"skip\": 1")));
  EXPECT_THAT(warnings(R"("skip": 0)"), testing::IsEmpty());
}

}  // namespace
}  // namespace kerndock::test
