#include <cmath>

#include "core/convert.hpp"
#include "core/number.hpp"
#include "support/errors.hpp"

namespace kerndock::test {
namespace {

Number through(DType dtype, Number number) {
  std::complex<double> element;
  store_element(number, dtype, &element);
  return load_element(dtype, &element);
}

TEST(DType, IsFoundByItsCAndShortNamesInAnyCase) {
  EXPECT_EQ(parse_dtype("float"), DType::float32);
  EXPECT_EQ(parse_dtype("Double"), DType::float64);
  EXPECT_EQ(parse_dtype("INT"), DType::int32);
  EXPECT_EQ(parse_dtype("unsigned char"), DType::uint8);
  EXPECT_EQ(parse_dtype("bf16"), DType::bfloat16);
  EXPECT_THAT([] { parse_dtype("flaot32"); }, fails_with("did you mean \"float32\""));
}

TEST(DType, EachRowOfTheTableDescribesItsOwnElement) {
  for (const DTypeInfo& row : dtypes) {
    EXPECT_EQ(&info(row.dtype), &row);
    EXPECT_EQ(with_element(row.dtype, [](auto element) { return sizeof element; }), row.size);
    EXPECT_EQ(find_dtype(row.kind, row.size), row.dtype);
  }
}

TEST(SmallFloat, HasTheBitsOfIeeeHalfAndOfATruncatedFloat) {
  EXPECT_EQ(Float16::from(1).bits, 0x3c00);
  EXPECT_EQ(Float16::from(-0.0).bits, 0x8000);
  EXPECT_EQ(Float16::from(0x1p-24).bits, 0x0001);
  EXPECT_EQ(Float16::from(65519.9).bits, 0x7bff);
  EXPECT_EQ(Float16::from(65520).bits, 0x7c00);
  EXPECT_EQ(Float16::from(-1e300).bits, 0xfc00);
  EXPECT_EQ(Float16::from(1e-300).bits, 0);
  EXPECT_EQ(BFloat16::from(3.140625).bits, 0x4049);
  EXPECT_EQ(BFloat16::from(INFINITY).bits, 0x7f80);
  EXPECT_TRUE(std::isnan(static_cast<float>(Float16::from(NAN))));
}

template <class Small>
void expect_rounding_to_nearest_even() {
  for (uint16_t bits = 0; bits + 1 < Small::infinity; ++bits) {
    const double low = static_cast<float>(Small{bits});
    const double tie = (low + static_cast<float>(Small{static_cast<uint16_t>(bits + 1)})) / 2;
    ASSERT_EQ(Small::from(low).bits, bits);
    ASSERT_EQ(Small::from(std::nextafter(tie, 0.0)).bits, bits);
    ASSERT_EQ(Small::from(tie).bits, bits + bits % 2);
    ASSERT_EQ(Small::from(std::nextafter(tie, 2 * tie)).bits, bits + 1);
  }
}

TEST(SmallFloat, RoundsToNearestEvenBetweenEveryTwoNeighbours) {
  expect_rounding_to_nearest_even<Float16>();
  expect_rounding_to_nearest_even<BFloat16>();
}

TEST(Convert, ANumberRoundsToAFloatDType) {
  EXPECT_EQ(through(DType::float32, int64_t{16777217}), Number(16777216.0));
  EXPECT_EQ(through(DType::float16, 0.1), Number(0.0999755859375));
  EXPECT_EQ(through(DType::complex64, int64_t{-3}), Number(-3.0));
}

TEST(Convert, AnIntegerDTypeTakesWholeValuesToTheEndsOfItsRange) {
  EXPECT_EQ(through(DType::int8, -128.0), Number(int64_t{-128}));
  EXPECT_EQ(through(DType::int32, 1e6), Number(int64_t{1'000'000}));
  EXPECT_EQ(through(DType::int64, -0x1p63), Number(INT64_MIN));
  EXPECT_EQ(through(DType::uint64, UINT64_MAX), Number(UINT64_MAX));
  EXPECT_EQ(through(DType::uint64, 5.0), Number(int64_t{5}));
}

TEST(Convert, AnIntegerDTypeRefusesEveryOtherValue) {
  EXPECT_THAT([] { through(DType::uint8, int64_t{256}); }, fails_with("256", "from 0 to 255"));
  EXPECT_THAT([] { through(DType::uint64, int64_t{-1}); }, fails_with("-1 does not fit uint64"));
  EXPECT_THAT([] { through(DType::int64, 0x1p63); }, fails_with("does not fit int64"));
  EXPECT_THAT([] { through(DType::int32, double{NAN}); }, fails_with("nan"));
  EXPECT_THAT([] { through(DType::boolean, int64_t{2}); }, fails_with("0 or 1"));
  EXPECT_THAT([] { to_integer(2.5); }, fails_with("2.5", "whole"));
}

TEST(Convert, AnErrorNamesTheElement) {
  std::vector<float> from(1000, 1);
  from[700] = 0.5;
  std::vector<int16_t> to(1000);
  EXPECT_THAT([&] { convert(DType::float32, from.data(), DType::int16, to.data(), 1000, 50); },
              fails_with("0.5 (element 750)"));
}

TEST(Convert, AnImaginaryPartIsNeverDropped) {
  const std::complex<float> element(1, -2);
  EXPECT_THAT([&] { load_element(DType::complex64, &element); }, fails_with("1-2j", "imaginary"));
}

TEST(Number, AnyByteButZeroIsATrueBool) {
  const uint8_t byte = 7;
  EXPECT_EQ(load_element(DType::boolean, &byte), Number(int64_t{1}));
  EXPECT_EQ(format_element(DType::boolean, &byte), "true");
}

TEST(Number, AnElementIsShownWithTheFewestDigits) {
  const float tenth = 0.1F;
  const int8_t small = -65;
  EXPECT_EQ(format_element(DType::float32, &tenth), "0.1");
  EXPECT_EQ(format_element(DType::int8, &small), "-65");
}

}  // namespace
}  // namespace kerndock::test
