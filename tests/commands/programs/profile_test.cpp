#include "core/text.hpp"
#include "platform/input_file.hpp"
#include "program_test.hpp"

namespace kerndock::test {
namespace {

using testing::ElementsAre;

class ProgramProfile : public ProgramTest {
 protected:
  Outcome profile(const std::vector<std::string>& program) const {
    std::vector<std::string> words{"exec",     "--profile",   "--target", "none",
                                   "--report", "report.json", "--"};
    words.insert(words.end(), program.begin(), program.end());
    return kerndock(words);
  }

  nlohmann::json kernels() const { return nlohmann::json::parse(read("report.json"))["kernels"]; }
};

TEST_F(ProgramProfile, CountsWhatNsightComputeCountsOnAGpu) {
  ASSERT_THAT(profile({foreign("access_patterns")}), passes("a 32-way bank conflict"));
  const std::string recorded =
      platform::read_file(source_folder() / "tests/commands/programs/answers/access_patterns.tsv");
  std::vector<std::string> rows = split(recorded.substr(0, recorded.size() - 1), '\n');
  const std::vector<std::string> keys = split(rows.at(1), '\t');
  rows.erase(rows.begin(), rows.begin() + 2);
  std::vector<std::string> counted;
  for (const nlohmann::json& kernel : kernels()) {
    std::string& row = counted.emplace_back(kernel["name"]);
    for (const std::string& key : std::span(keys).subspan(1)) row += '\t' + kernel.at(key).dump();
  }
  std::ranges::sort(rows);
  std::ranges::sort(counted);
  EXPECT_EQ(join(counted, "\n"), join(rows, "\n"));
}

TEST_F(ProgramProfile, GivesTheFewestSectorsThatCouldHoldARequest) {
  ASSERT_THAT(profile({foreign("access_patterns")}), passes());
  std::map<std::string, int> ideals;
  for (const nlohmann::json& kernel : kernels()) {
    ideals[kernel["name"]] = kernel["ideal_global_load_sectors"];
  }
  // These are values of Pattern, in fixtures/access_patterns.cu.
  constexpr int consecutive = 0;
  constexpr int stride_32 = 5;
  constexpr int broadcast = 7;
  constexpr int odd_lanes = 15;
  const auto of = [&](const std::string& type, int pattern) {
    return ideals["move<" + type + ", (Pattern)" + std::to_string(pattern) + ">"];
  };
  EXPECT_THAT((std::array{of("char", consecutive), of("float", consecutive),
                          of("double", consecutive), of("float4", consecutive)}),
              ElementsAre(1, 4, 8, 16));
  for (int pattern = 1; pattern < broadcast; ++pattern) EXPECT_EQ(of("float", pattern), 4);
  EXPECT_EQ(of("short", stride_32), 2);
  EXPECT_EQ(of("float", broadcast), 1);
  EXPECT_EQ(of("float", odd_lanes), 2);
}

TEST_F(ProgramProfile, SumsAllTheProcessesEvenIfTheProgramThenFails) {
  const std::string twice = R"("$0" && "$0" && kill -SEGV $$)";
  ASSERT_THAT(profile({"sh", "-c", twice, foreign("access_patterns")}), exits_with(139));
  EXPECT_EQ(kernels().at(0)["launches"], 2);
  EXPECT_EQ(kernels().at(0)["global_load_requests"], 2);
}

}  // namespace
}  // namespace kerndock::test
