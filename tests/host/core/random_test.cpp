#include "core/random.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/philox.hpp"
#include "host/core/arrays.hpp"
#include "support/errors.hpp"

namespace kerndock::test {
namespace {

using testing::ElementsAre;
using enum Distribution::Kind;

SourcePtr drawn(DType dtype, int64_t count, Distribution::Kind kind, Number first, Number second,
                uint64_t seed = 7) {
  return random_source({dtype, {count}}, {kind, first, second, seed});
}

std::set<double> distinct(const SourcePtr& source) {
  const std::vector<double> values = doubles_of(source);
  return {values.begin(), values.end()};
}

TEST(Philox, GivesThePublishedAnswers) {
  EXPECT_THAT(philox({0, 0, 0, 0}, {0, 0}),
              ElementsAre(0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8));
  EXPECT_THAT(philox({~0U, ~0U, ~0U, ~0U}, {~0U, ~0U}),
              ElementsAre(0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd));
  EXPECT_THAT(philox({0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}, {0xa4093822, 0x299f31d0}),
              ElementsAre(0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1));
}

// These values come from the same recipe written in Python. They may never change.
TEST(Random, KeepsItsValuesForGood) {
  EXPECT_THAT(doubles_of(drawn(DType::float64, 3, uniform, -1.0, 3.0)),
              ElementsAre(2.0006088884124504, -0.657368538794874, 2.181136149360761));
  EXPECT_THAT(elements_of<float>(drawn(DType::float32, 3, uniform, -1.0, 3.0)),
              ElementsAre(2.0006088884124504F, -0.657368538794874F, 2.181136149360761F));
  EXPECT_THAT(
      elements_of<double>(drawn(DType::float64, 1LL << 34, uniform, 0.0, 1.0, (1LL << 40) + 1),
                          (1LL << 33) + 1, 2),
      ElementsAre(0.581324430337369, 0.00785364207608974));
  EXPECT_THAT(doubles_of(drawn(DType::float64, 6, normal, 0.0, 1.0)),
              ElementsAre(-0.7514066054744114, -0.10171712605559763, -0.044775740932503895,
                          -0.6753569648352888, -3.0028606217014775, 0.7275088220157642));
  EXPECT_THAT(doubles_of(drawn(DType::int8, 6, integers, -5.0, 100.0)),
              ElementsAre(73, 3, 78, 95, -5, 84));
  // Half of all words are rejected for this span, and each of these four took more than one.
  EXPECT_THAT(
      elements_of<uint64_t>(drawn(DType::uint64, 4, integers, 0.0, (uint64_t{1} << 63) + 1)),
      ElementsAre(1141695633893731180, 2077978253046717845, 2051185915522875464,
                  4816412824519580921));
}

TEST(Random, GivesTheSameBytesHoweverTheReadsAreSplit) {
  for (const DTypeInfo& row : dtypes) {
    for (const auto kind : {uniform, normal, integers}) {
      if (is_exact(row.dtype) && kind != integers) continue;
      const SourcePtr source = drawn(row.dtype, 1500, kind, 0.0, 2.0);
      std::vector<uint8_t> pieces;
      size_t first = 0;
      for (const size_t count : {1, 0, 2, 777, 513, 207}) {
        for (const uint8_t byte : elements_of<uint8_t>(source, first, count))
          pieces.push_back(byte);
        first += count;
      }
      EXPECT_EQ(pieces, elements_of<uint8_t>(source)) << row.name;
    }
  }
}

TEST(Random, RoundingNeverCarriesAUniformValueOverABound) {
  // float16 steps by 2 from 2048 on, and bfloat16 by 2 from 256 on.
  EXPECT_THAT(distinct(drawn(DType::float16, 500, uniform, 2048.5, 2054.0)),
              ElementsAre(2050, 2052));
  EXPECT_THAT(distinct(drawn(DType::bfloat16, 500, uniform, -261.9, -256.0)),
              ElementsAre(-260, -258));
  EXPECT_THAT(distinct(drawn(DType::float16, 500, uniform, -0x1p-23, 0.0)),
              ElementsAre(-0x1p-23, -0x1p-24));
}

TEST(Random, IntegersIncludeTheLowBoundAndNotTheHigh) {
  EXPECT_THAT(distinct(drawn(DType::int32, 500, integers, -2.0, 2.0)), ElementsAre(-2, -1, 0, 1));
  EXPECT_THAT(distinct(drawn(DType::boolean, 500, integers, 0.0, 2.0)), ElementsAre(0, 1));
  EXPECT_EQ(distinct(drawn(DType::uint8, 9000, integers, 0.0, 256.0)).size(), 256);
  EXPECT_GT(*distinct(drawn(DType::uint64, 500, integers, 0.0, 0x1p64)).rbegin(), 0x1.ep63);
  EXPECT_LT(*distinct(drawn(DType::int64, 500, integers, -0x1p63, 0x1p63)).begin(), -0x1.cp62);
}

TEST(Random, NormalValuesFollowTheBellCurve) {
  const std::vector<double> values = doubles_of(drawn(DType::float32, 100'000, normal, 10.0, 2.0));
  for (const double z : {-3.0, -2.0, -1.0, -0.3, 0.0, 0.6, 1.5, 2.5}) {
    const double expected = std::erfc(-z / std::sqrt(2)) / 2;
    const auto below = std::ranges::count_if(values, [&](double x) { return x < 10 + 2 * z; });
    EXPECT_NEAR(below / 1e5, expected, 4 * std::sqrt(expected * (1 - expected) / 1e5)) << z;
  }
}

TEST(Random, TheTwoPartsOfAComplexElementAreDrawnInTurn) {
  EXPECT_EQ(elements_of<float>(drawn(DType::complex64, 5, normal, 0.0, 1.0)),
            elements_of<float>(drawn(DType::float32, 10, normal, 0.0, 1.0)));
}

TEST(Random, RefusesBoundsThatMakeNoSenseBeforeAnyRead) {
  const auto making = [](DType dtype, Distribution::Kind kind, double first, double second) {
    return [=] { drawn(dtype, 1, kind, first, second); };
  };
  EXPECT_THAT(making(DType::float32, uniform, 1, 1), fails_with("no float32", "[low, high]"));
  EXPECT_THAT(making(DType::float32, uniform, 2, 1), fails_with("no float32"));
  EXPECT_THAT(making(DType::float16, uniform, 0, 1e5),
              fails_with("100000 is not a finite float16"));
  EXPECT_THAT(making(DType::float64, uniform, -1e308, 1e308), fails_with("too far apart"));
  EXPECT_THAT(making(DType::float32, normal, NAN, 1), fails_with("not a finite"));
  EXPECT_THAT(making(DType::float32, normal, 0, -1), fails_with("negative"));
  EXPECT_THAT(making(DType::int32, uniform, 0, 1), fails_with("int32", "\"integers\""));
  EXPECT_THAT(making(DType::int32, integers, 3, 3), fails_with("no integer"));
  EXPECT_THAT(making(DType::int32, integers, 0, 2.5), fails_with("2.5", "whole"));
  EXPECT_THAT(making(DType::uint8, integers, 0, 257), fails_with("256 does not fit uint8"));
  EXPECT_THAT(making(DType::uint8, integers, -1, 5), fails_with("-1 does not fit uint8"));
}

}  // namespace
}  // namespace kerndock::test
