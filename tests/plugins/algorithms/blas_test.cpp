#include "product_test.hpp"

namespace kerndock::test {
namespace {

class Blas : public ProductTest {
 protected:
  void SetUp() override {
    if (!exists(bundled_plugin_folder() / "blas.so")) GTEST_SKIP() << "the toolkit has no cuBLAS";
    ProductTest::SetUp();
  }

  /// On emu only the reference runs, which leaves cuBLAS unverified.
  int best_status() const override { return on_emu() ? 77 : 0; }
};

TEST_P(Blas, PassesValidationOnAGpu) { EXPECT_THAT(validate("blas"), exits_with(best_status())); }

TEST_P(Blas, GemmMultipliesRowMajorMatrices) {
  expect_product<float>("blas.gemm", 37, 53, 21);
  expect_product<double>("blas.gemm", 5, 3, 70);
}

TEST_P(Blas, AProductOfNoTermsIsZero) { expect_product<float>("blas.gemm", 3, 0, 4); }

TEST_P(Blas, GemmKeepsTheBitsThatTf32WouldDrop) {
  constexpr int64_t side = 128;
  const std::vector<float> a(side * side, 1 + 0x1p-14F);
  input("a", a, {side, side});
  input("b", std::vector<float>(side * side, 1), {side, side});
  run("blas.gemm");
  EXPECT_THAT(output<float>(), testing::Each(side * a[0]));
}

TEST_P(Blas, GemmRefusesMatricesThatDoNotFit) { expect_mismatch_refused("blas.gemm"); }

KERNDOCK_ON_EVERY_DEVICE(Blas);

}  // namespace
}  // namespace kerndock::test
