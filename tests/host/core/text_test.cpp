#include "core/text.hpp"

#include "support/errors.hpp"

namespace kerndock::test {
namespace {

TEST(Text, AnUnknownNameIsAnsweredWithTheNearestOrWithAll) {
  const std::vector<std::string> known{"steps", "checks", "vars"};
  EXPECT_EQ(unknown_name("key", "stpes", known), R"(unknown key "stpes"; did you mean "steps"?)");
  EXPECT_THAT(unknown_name("key", "VARS", known), mentions("did you mean \"vars\""));
  EXPECT_THAT(unknown_name("key", "kernel", known), mentions("choose from steps, checks, vars"));
  EXPECT_THAT(unknown_name("key", "kernel", {}), mentions("there are none"));
}

TEST(Text, BytesAreShownInBinaryUnits) {
  EXPECT_EQ(format_bytes(1), "1 byte");
  EXPECT_EQ(format_bytes(1023), "1023 bytes");
  EXPECT_EQ(format_bytes(3ULL << 29), "1.5 GiB");
  EXPECT_EQ(format_bytes(UINT64_MAX), "16.0 EiB");
  EXPECT_EQ(format_exact_bytes(12), "12 bytes");
  EXPECT_EQ(format_exact_bytes(1536), "1.5 KiB (1536 bytes)");
}

TEST(Text, SplittingKeepsEmptyParts) {
  EXPECT_THAT(split("a::b:", ':'), testing::ElementsAre("a", "", "b", ""));
}

TEST(Text, TrimmingLeavesInnerSpaceAlone) {
  EXPECT_EQ(trim_space(" \t a b\r\n"), "a b");
  EXPECT_EQ(trim_space(" \n"), "");
}

TEST(Text, AReplacementIsNotSearchedAgain) {
  EXPECT_EQ(replace_each("a-b--", "-", "--"), "a--b----");
  EXPECT_EQ(replace_each("abc", "x", ""), "abc");
}

TEST(Text, LoweringLeavesOtherScriptsAlone) { EXPECT_EQ(to_lower("ÉTÉ.PNG"), "ÉtÉ.png"); }

TEST(Error, GainsEachEnclosingPlaceAndKeepsItsKind) {
  const auto nested = [] {
    at("job.json", [] { at("steps[0]", [] { throw device_error("fault {}", 7); }); });
  };
  EXPECT_THAT(nested, testing::ThrowsMessage<Error>(testing::StrEq("job.json: steps[0]: fault 7")));
  EXPECT_THAT(nested, testing::Throws<Error>(testing::Property(&Error::kind, ErrorKind::device)));
}

}  // namespace
}  // namespace kerndock::test
