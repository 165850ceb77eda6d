#pragma once

#include "op_test.hpp"

namespace kerndock::test {

class ProductTest : public OpTest {
 protected:
  /// The factors are small integers, so the product is exact in any order of addition.
  template <class T>
  void expect_product(const std::string& op, int64_t rows, int64_t depth, int64_t columns) {
    const auto a = random_integers<T>(rows * depth, -9, 9, 1);
    const auto b = random_integers<T>(depth * columns, -9, 9, 2);
    std::vector<T> product(rows * columns);
    for (int64_t i = 0; i < rows * columns; ++i) {
      for (int64_t k = 0; k < depth; ++k)
        product[i] += a[i / columns * depth + k] * b[k * columns + i % columns];
    }
    input("a", a, {rows, depth});
    input("b", b, {depth, columns});
    run(op);
    EXPECT_EQ(output<T>(), product) << rows << " x " << depth << " x " << columns;
    EXPECT_THAT(output_shape(), testing::ElementsAre(rows, columns));
  }

  void expect_mismatch_refused(const std::string& op) {
    input("a", std::vector<float>(6), {2, 3});
    input("b", std::vector<float>(6), {2, 3});
    EXPECT_THAT(attempt(op), exits_with(2, {"as many columns as b has rows"}));
  }
};

}  // namespace kerndock::test
