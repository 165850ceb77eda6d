#include <gmock/gmock.h>

#include "host/ignored_children.hpp"
#include "platform/process.hpp"

namespace kerndock::test {
namespace {

using testing::FieldsAre;

TEST(RunProgram, GivesBothStreamsAndWhetherItSucceeded) {
  EXPECT_THAT(platform::run_program({"/bin/sh", {"-c", "echo $A; echo b >&2"}, {{"A", "a"}}}),
              FieldsAre(true, "a\nb\n"));
  EXPECT_THAT(platform::run_program({"/bin/sh", {"-c", "echo 0; exit 10"}}),
              FieldsAre(false, "0\n"));
  EXPECT_FALSE(platform::run_program({"/bin/sh", {"-c", "kill -KILL $$"}}).succeeded);
  EXPECT_THAT(platform::run_program({"/absent/tool"}),
              FieldsAre(false, testing::HasSubstr("/absent/tool")));
}

TEST(RunProgram, PassesItsArgumentsOnAsTheyAre) {
  EXPECT_THAT(
      platform::run_program({"/usr/bin/printf", {"[%s]", "$(echo x); `echo y`", "", "* '"}}),
      FieldsAre(true, "[$(echo x); `echo y`][][* ']\n"));
}

TEST(RunProgram, LearnsTheStatusInAProcessThatIgnoresItsChildren) {
  const IgnoredChildren ignored;
  EXPECT_TRUE(platform::run_program({"/bin/true"}).succeeded);
  EXPECT_FALSE(platform::run_program({"/bin/false"}).succeeded);
}

}  // namespace
}  // namespace kerndock::test
