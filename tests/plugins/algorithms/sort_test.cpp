#include <algorithm>
#include <limits>
#include <numeric>

#include "op_test.hpp"

namespace kerndock::test {
namespace {

using testing::ElementsAre;
using testing::IsNan;

constexpr size_t several_tiles = 20'011;

class Sort : public OpTest {
 protected:
  template <class Key>
  void expect_sorted(int64_t low, int64_t high, const OtherArgs& more = {}) {
    auto x = random_integers<Key>(several_tiles, low, high);
    input("x", x);
    run("sort.keys", more);
    std::ranges::sort(x);
    EXPECT_EQ(output<Key>(), x);
  }

  /// With many equal keys, and each key's index as its value.
  template <class Key, class Value>
  void expect_stable(const OtherArgs& more = {}) {
    auto keys = random_integers<Key>(several_tiles, -50, 50);
    std::vector<Value> values(keys.size());
    std::iota(values.begin(), values.end(), 0);
    input("keys", keys);
    input("values", values);
    run("sort.pairs", more, {"out_keys", "out_values"});
    std::ranges::stable_sort(values, [&](Value a, Value b) { return keys[a] < keys[b]; });
    std::ranges::sort(keys);
    EXPECT_EQ(output<Key>("out_keys"), keys);
    EXPECT_EQ(output<Value>("out_values"), values);
  }
};

TEST_P(Sort, PassesValidation) { EXPECT_THAT(validate("sort"), passes()); }

TEST_P(Sort, FloatsAscend) { expect_sorted<float>(-1'000'000, 1'000'000); }

TEST_P(Sort, UnsignedKeysAscendOverTheirWholeRange) {
  expect_sorted<uint64_t>(INT64_MIN, INT64_MAX);
}

TEST_P(Sort, KeysAreSortedInPlace) { expect_sorted<int32_t>(INT32_MIN, INT32_MAX, {{"out", "x"}}); }

TEST_P(Sort, EqualKeysKeepTheirOrder) { expect_stable<int32_t, int64_t>(); }

TEST_P(Sort, PairsAreSortedInPlace) {
  expect_stable<float, float>({{"out_keys", "keys"}, {"out_values", "values"}});
}

TEST_P(Sort, NansOfEitherSignComeLastAndZerosAreEqual) {
  input<float>("keys", {-nan, 0.0F, infinity, nan, -0.0F, -infinity, -nan, 0.0F});
  input<int32_t>("values", {0, 1, 2, 3, 4, 5, 6, 7});
  run("sort.pairs", {}, {"out_keys", "out_values"});
  EXPECT_THAT(output<float>("out_keys"),
              ElementsAre(-infinity, 0, 0, 0, infinity, IsNan(), IsNan(), IsNan()));
  EXPECT_THAT(output<int32_t>("out_values"), ElementsAre(5, 1, 4, 7, 2, 3, 0, 6));
}

TEST_P(Sort, NothingSortsToNothing) {
  input<double>("x", {});
  run("sort.keys");
  EXPECT_THAT(output_shape(), ElementsAre(0));
}

TEST_P(Sort, PairsNeedAValueForEachKey) {
  input<float>("keys", {2, 1});
  input<float>("values", {1});
  EXPECT_THAT(attempt("sort.pairs", {}, {"out_keys", "out_values"}),
              exits_with(2, {"one value for each key"}));
}

KERNDOCK_ON_EVERY_DEVICE(Sort);

}  // namespace
}  // namespace kerndock::test
