#include <gmock/gmock.h>

#include "cases/form.hpp"
#include "cases/pattern.hpp"
#include "harness/compare.hpp"
#include "harness/fixture.hpp"
#include "support/errors.hpp"

namespace kerndock::differential {
namespace {

using test::mentions;
using testing::ElementsAre;

Case case_of(const Form& form) { return cases_of({form}).front(); }

/// A case with a record of made-up results.
class Recorded : public testing::Test {
 protected:
  std::string check(const Table& results, Detail detail = Detail::summary) const {
    return Fixture(fixture_line(recorded_, answers_, detail)).differences(case_, results, "emu");
  }

  const Case recorded_ = case_of({"not.b32 >b32, <b32", 64});
  Case case_ = recorded_;
  const Table answers_ = Table(64, 0x50);
};

TEST_F(Recorded, TheSameResultsPass) {
  EXPECT_EQ(check(answers_), "");
  EXPECT_EQ(check(answers_, Detail::whole), "");
}

TEST_F(Recorded, ASummaryGivesBackTheGpusAnswerToASingleWrongRow) {
  Table results = answers_;
  results[2] = 0xabc;
  EXPECT_THAT(check(results),
              mentions("1 of 64", "thread 2 of block 0: in0 = 0xffffffff", "GPU 0x50, emu 0xabc"));
}

TEST_F(Recorded, ASummaryNamesEveryRowThatIsWrongInItsLowestBit) {
  Table results = answers_;
  results[5] = results[40] = 0x51;
  EXPECT_THAT(check(results), mentions("at least 2 of 64", "thread 5 ", "thread 40 ", "emu 0x51"));
}

TEST_F(Recorded, AWholeRecordGivesTheGpusAnswerToEveryWrongRow) {
  EXPECT_THAT(check(Table(64, 7), Detail::whole), mentions("64 of 64", "GPU 0x50, emu 0x7"));
}

TEST_F(Recorded, AChangedCaseAsksForANewRecord) {
  ++case_.input[9];
  EXPECT_THAT(check(answers_), mentions("has changed", "record the fixtures again"));
  case_.name = "another";
  EXPECT_THAT(check(answers_), mentions("no record"));
}

TEST(Comparison, NansAreAlikeButOtherValuesKeepTheirBits) {
  const Case plain = case_of({"neg.f16x2 >f16x2, <f16x2", 2});
  EXPECT_THAT(defined_part(plain, {0xfe013c00, 0x80007c00}), ElementsAre(0x7fff3c00, 0x80007c00));
}

TEST(Comparison, OnlyAClampedZeroLosesItsSign) {
  const Case clamped = case_of({"cvt.sat.f32.f32 >f32, <f32", 2});
  EXPECT_THAT(defined_part(clamped, {0x80000000, 0x80000001}), ElementsAre(0, 0x80000001));
}

TEST(Comparison, TheLeastNormalMayBeFlushedOnlyWhereRoundingCanReachIt) {
  const Table results{0x80800000, 0x00800001};
  EXPECT_THAT(defined_part(case_of({"mul.ftz.f32 >f32, <f32*2", 2}), results),
              ElementsAre(0x80000000, 0x00800001));
  EXPECT_EQ(defined_part(case_of({"add.ftz.f32 >f32, <f32*2", 2}), results), results);
}

TEST(Comparison, AToleranceAdmitsItsUlpsAndNoMore) {
  const Case near = case_of({"rcp.approx.f32 >f32, <f32", 1, {.ulps = 2}});
  EXPECT_EQ(differences(near, {0x3f800001}, {0x3f7fffff}, "emu"), "");
  EXPECT_NE(differences(near, {0x3f800001}, {0x3f7ffffe}, "emu"), "");
  EXPECT_NE(differences(near, {0x3f800001}, {0xbf800001}, "emu"), "");
  EXPECT_NE(differences(near, {0x7f800000}, {0x7f800001}, "emu"), "");
}

TEST(Patterns, ChoicesMultiplyAndNamedOnesRepeat) {
  EXPECT_THAT(expand("a(|.x).(T=u|s) $T"), ElementsAre("a.u u", "a.s s", "a.x.u u", "a.x.s s"));
}

}  // namespace
}  // namespace kerndock::differential
