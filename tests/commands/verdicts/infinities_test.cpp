#include <fmt/format.h>

#include <limits>

#include "support/bytes.hpp"
#include "support/command.hpp"

namespace kerndock::test {
namespace {

class Infinities : public CommandTest {
 protected:
  Outcome check(const std::string& dtype, const std::string& values,
                const std::string& expected) const {
    return run_job(fmt::format(R"({{"buffers": {{"x": {{"dtype": "{}", "values": {}}}}},
                                    "checks": [{{"buffer": "x", {}}}]}})",
                               dtype, values, expected));
  }
};

TEST_F(Infinities, FailAgainstAFiniteNumberThatTheDtypeCannotHold) {
  scratch.write("huge.csv", "1e60\n");
  scratch.write("huge.npy", npy_file("<f8", "(1,)", bytes_of<double>({1e60})));
  for (const std::string dtype :
       {"float16", "bfloat16", "float32", "float64", "complex64", "complex128"}) {
    for (const std::string expected :
         {R"("equals": 1e60)", R"("values": [1e60])", R"("file": "huge.csv")",
          R"("file": "huge.npy")", R"("equals": 1e60, "rtol": 1e300, "atol": "inf")"}) {
      EXPECT_THAT(check(dtype, R"(["inf"])", expected), exits_with(1, {"1e+60", "no tolerance"}))
          << dtype << expected;
    }
  }
  EXPECT_THAT(check("float16", R"(["-inf"])", R"("equals": -70000)"), exits_with(1));
  EXPECT_THAT(check("complex64", R"(["1 + 1e60j"])", R"("equals": "1 + 1e60j")"), exits_with(1));
}

TEST_F(Infinities, MatchOnlyTheSameInfinity) {
  scratch.write("inf.bin", bytes_of<float>({std::numeric_limits<float>::infinity()}));
  scratch.write("inf.csv", "inf\n");
  for (const std::string expected : {R"("equals": "inf")", R"("values": ["inf"])",
                                     R"("file": "inf.bin")", R"("file": "inf.csv")"}) {
    const std::string lenient = expected + R"(, "rtol": 1e300, "atol": 1e300)";
    EXPECT_THAT(check("float32", R"(["inf"])", expected), passes());
    EXPECT_THAT(check("float32", R"(["-inf"])", lenient), exits_with(1));
    EXPECT_THAT(check("float32", "[3e38]", lenient), exits_with(1));
  }
}

TEST_F(Infinities, LeaveTheOtherExpectedElementsRounded) {
  EXPECT_THAT(
      check("float16", R"(["inf", 0.1])", R"("values": ["inf", 0.1], "rtol": 0, "atol": 0)"),
      passes());
  EXPECT_THAT(check("complex64", R"(["inf + 0.1j"])", R"("equals": "inf + 0.1j")"), passes());
}

TEST_F(Infinities, AreNotExpectedOfAResultJustBelowTheLargestNumber) {
  // float16 ends at 65504, and 65530 rounds to infinity although it is only 0.04% larger.
  EXPECT_THAT(check("float16", "[65504]", R"("equals": 65530)"), passes());
}

}  // namespace
}  // namespace kerndock::test
