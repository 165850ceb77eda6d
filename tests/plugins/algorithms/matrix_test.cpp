#include "product_test.hpp"

namespace kerndock::test {
namespace {

class Matrix : public ProductTest {
 protected:
  template <class T>
  void expect_transposed(int64_t rows, int64_t columns) {
    const auto x = random_integers<T>(rows * columns, 0, INT32_MAX);
    std::vector<T> turned(x.size());
    for (int64_t i = 0; i < rows * columns; ++i) turned[i] = x[i % rows * columns + i / rows];
    input("x", x, {rows, columns});
    run("matrix.transpose");
    EXPECT_EQ(output<T>(), turned) << rows << " x " << columns;
    EXPECT_THAT(output_shape(), testing::ElementsAre(columns, rows));
  }
};

TEST_P(Matrix, PassesValidation) { EXPECT_THAT(validate("matrix"), passes()); }

TEST_P(Matrix, MultiplyTakesSizesThatFitNoTile) {
  expect_product<float>("matrix.multiply", 1, 1, 1);
  expect_product<float>("matrix.multiply", 67, 35, 45);
  expect_product<float>("matrix.multiply", 130, 20, 12);
  expect_product<double>("matrix.multiply", 3, 49, 131);
  expect_product<double>("matrix.multiply", 65, 32, 68);
}

TEST_P(Matrix, MultiplyTakesProductsThatFillTheDevice) {
  const int64_t rows = on_emu() ? 515 : 20'003;
  expect_product<float>("matrix.multiply", rows, 36, 260);
  expect_product<float>("matrix.multiply", rows, 19, 259);
}

TEST_P(Matrix, AProductOfNoTermsIsZero) { expect_product<float>("matrix.multiply", 3, 0, 4); }

TEST_P(Matrix, AnInfinityStaysInItsOwnRow) {
  input<float>("a", {1, 2, 3, infinity, 0, 0}, {2, 3});
  input<float>("b", {1, 1, 1}, {3, 1});
  run("matrix.multiply");
  EXPECT_THAT(output<float>(), testing::ElementsAre(6, infinity));
}

TEST_P(Matrix, MultiplyRefusesMatricesThatDoNotFit) { expect_mismatch_refused("matrix.multiply"); }

TEST_P(Matrix, TransposeTurnsElementsOfEverySize) {
  expect_transposed<uint8_t>(65, 130);
  expect_transposed<int16_t>(1, 200);
  expect_transposed<float>(257, 131);
  expect_transposed<int64_t>(128, 64);
  expect_transposed<float>(10, 0);
}

KERNDOCK_ON_EVERY_DEVICE(Matrix);

class TensorCores : public DeviceTest {
 protected:
  struct Sizes {
    int rows;
    int depth;
    int columns;
  };

  /// The factors are small integers, so the reference's rounded product is the only right one.
  static std::string job(std::string_view dtype, Sizes sizes, int tiling) {
    const auto matrix = [&](int rows, int columns, int seed) {
      return nlohmann::json{{"dtype", dtype},
                            {"shape", {rows, columns}},
                            {"random", {{"integers", {-9, 10}}, {"seed", seed}}}};
    };
    nlohmann::json job = nlohmann::json::parse(R"({
      "steps": [{"op": "matrix.multiply", "args": {"a": "a", "b": "b", "out": "out"}}],
      "checks": [{"buffer": "out", "reference": true, "rtol": 0, "atol": 0}]})");
    job["buffers"] = {{"a", matrix(sizes.rows, sizes.depth, 1)},
                      {"b", matrix(sizes.depth, sizes.columns, 2)}};
    job["steps"][0]["tune"]["params"]["tiling"] = tiling;
    return job.dump();
  }

  /// On emu the job is sanitized, as `architecture`.
  void expect_exact(std::string_view dtype, Sizes sizes, int tiling,
                    const std::string& architecture) const {
    std::vector<std::string> flags;
    if (on_emu()) flags = {"--sanitize", "--arch", architecture};
    EXPECT_THAT(run_job(job(dtype, sizes, tiling), flags), passes())
        << dtype << ", " << sizes.rows << " x " << sizes.depth << " x " << sizes.columns
        << ", tiling " << tiling;
  }
};

TEST_P(TensorCores, WarpsTakeAnySizes) {
  for (const char* dtype : {"float16", "bfloat16"}) {
    expect_exact(dtype, {1, 1, 1}, 1, "sm_80");
    expect_exact(dtype, {131, 67, 45}, 0, "sm_90");
    expect_exact(dtype, {70, 104, 136}, 1, "sm_80");
  }
}

TEST_P(TensorCores, WarpgroupsTakeSizesThatFitNoTile) {
  for (const int tiling : {3, 4, 5}) {
    expect_exact("float16", {1, 8, 8}, tiling, "sm_90");
    expect_exact("bfloat16", {259, 456, 264}, tiling, "sm_90");
  }
}

TEST_P(TensorCores, ABlockGoesOnToFurtherTiles) {
  expect_exact("bfloat16", {on_emu() ? 2305 : 18'000, 72, 264}, 0, "sm_90");
}

TEST_P(TensorCores, TheKernelSuitsTheArchitecture) {
  if (!on_emu()) GTEST_SKIP() << "only emu makes profiles";
  scratch.write("job.json", job("bfloat16", {8, 8, 8}, 0));
  const auto profile = [&](const std::string& architecture) {
    return kerndock({"profile", "job.json", "--target", "none", "--arch", architecture});
  };
  EXPECT_THAT(profile("sm_80"), passes("multiply_by_warps"));
  EXPECT_THAT(profile("sm_90"), passes("multiply_by_warpgroups"));
}

KERNDOCK_ON_EVERY_DEVICE(TensorCores);

}  // namespace
}  // namespace kerndock::test
