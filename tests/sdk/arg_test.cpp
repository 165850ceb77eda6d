#include <gmock/gmock.h>

#include <kerndock/arg.hpp>

namespace kerndock::test {
namespace {

TEST(SdkArg, RefusesARankThatTheTableCannotHold) {
  EXPECT_NO_THROW(Arg("x").rank(0, 31));
  for (const int rank : {-1, 32, 33}) {
    EXPECT_THAT([&] { Arg("x").rank(1, rank); },
                testing::ThrowsMessage<std::invalid_argument>(testing::HasSubstr("x: .rank()")));
  }
}

}  // namespace
}  // namespace kerndock::test
