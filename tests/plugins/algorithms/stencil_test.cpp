#include "op_test.hpp"

namespace kerndock::test {
namespace {

class Stencil : public OpTest {
 protected:
  /// Integers and an alpha of an eighth leave nothing to round.
  template <class T>
  void expect_heated(int64_t rows, int64_t columns) {
    const auto x = random_integers<T>(rows * columns, -999, 999);
    std::vector<T> heated = x;
    for (int64_t row = 1; row + 1 < rows; ++row) {
      for (int64_t column = 1; column + 1 < columns; ++column) {
        const T* at = &x[row * columns + column];
        heated[row * columns + column] =
            *at / 2 + (at[-1] + at[1] + at[-columns] + at[columns]) / 8;
      }
    }
    input("x", x, {rows, columns});
    run("stencil.heat", {{"alpha", 0.125}});
    EXPECT_EQ(output<T>(), heated) << rows << " x " << columns;
  }
};

TEST_P(Stencil, PassesValidation) { EXPECT_THAT(validate("stencil"), passes()); }

TEST_P(Stencil, HeatMixesNeighboursAndKeepsTheBorder) {
  expect_heated<float>(37, 132);
  expect_heated<float>(37, 131);
  expect_heated<double>(16, 10);
  expect_heated<double>(3, 3);
}

TEST_P(Stencil, AGridThatIsAllBorderIsCopied) {
  expect_heated<float>(1, 8);
  expect_heated<float>(2, 5);
  expect_heated<float>(9, 1);
}

TEST_P(Stencil, HeatRefusesToWorkInPlace) {
  input("x", std::vector<float>(9), {3, 3});
  EXPECT_THAT(attempt("stencil.heat", {{"alpha", 0.1}, {"out", "x"}}), exits_with(2, {"in place"}));
}

TEST_P(Stencil, RepeatedStepsSettleOnTheStraightLineBetweenTheBorders) {
  EXPECT_THAT(run_job(R"({
    "buffers": {"u": {"dtype": "float64", "shape": [6, 8],
                      "fill": "0 if 0 < i // 8 and i // 8 < 5 and 0 < i % 8 and i % 8 < 7 else i % 8"}},
    "steps": [{"repeat": 300, "swap": [["u", "v"]], "steps": [
      {"op": "stencil.heat", "args": {"x": "u", "alpha": 0.25, "out": "v"},
       "launch": {"grid": 1, "block": 3}}]}],
    "checks": [{"buffer": "u", "equals": "i % 8"}]})"),
              passes());
}

KERNDOCK_ON_EVERY_DEVICE(Stencil);

}  // namespace
}  // namespace kerndock::test
