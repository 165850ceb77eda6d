#include "host/core/arrays.hpp"
#include "support/errors.hpp"

namespace kerndock::test {
namespace {

using testing::ElementsAre;

TEST(TensorType, AScalarHasOneElementAndAnEmptyAxisLeavesNone) {
  EXPECT_EQ((TensorType{DType::float64, {}}.bytes()), 8);
  EXPECT_EQ((TensorType{DType::float64, {10, 0}}.bytes()), 0);
  EXPECT_EQ((TensorType{DType::int16, {65536, 65536}}.bytes()), size_t{1} << 33);
}

TEST(TensorType, ImpossibleShapesAreRefused) {
  EXPECT_NO_THROW(validate({DType::uint8, {INT64_MAX}}));
  EXPECT_THAT([] { validate({DType::int16, {1LL << 31, 1LL << 31}}); }, fails_with("too large"));
  EXPECT_THAT([] { validate({DType::uint8, {0, 1LL << 40, 1LL << 40}}); }, fails_with("too large"));
  EXPECT_THAT([] { validate({DType::uint8, {2, -1}}); }, fails_with("[2, -1]", "negative"));
  EXPECT_THAT([] { validate({DType::uint8, Shape(33, 1)}); }, fails_with("at most 32 axes"));
}

TEST(TensorType, TheLastAxisRunsFastest) {
  EXPECT_THAT(unravel(17, {2, 3, 4}), ElementsAre(1, 1, 1));
  EXPECT_THAT(unravel(7, {2, 3, 4}), ElementsAre(0, 1, 3));
}

TEST(Recast, ConvertsAndReshapesAnyPart) {
  const SourcePtr source =
      recast(array_of<int16_t>({DType::int16, {4}}, {1, -2, 3, 4}), {DType::float32, {2, 2}});
  EXPECT_EQ(to_string(source->type()), "float32[2, 2]");
  EXPECT_THAT(elements_of<float>(source, 1, 2), ElementsAre(-2, 3));
}

TEST(Recast, NamesAMisfitByItsIndexInTheWholeArray) {
  const SourcePtr source =
      recast(array_of<int16_t>({DType::int16, {4}}, {1, 2, 3, -4}), {DType::uint8, {4}});
  EXPECT_THAT([&] { elements_of<uint8_t>(source, 2, 2); }, fails_with("-4 (element 3)"));
}

TEST(Recast, RefusesAShapeWithAnotherCount) {
  const SourcePtr source = array_of<int16_t>({DType::int16, {4}}, {1, 2, 3, 4});
  EXPECT_THAT([&] { recast(source, {DType::int16, {2, 3}}); }, fails_with("4 elements", "needs 6"));
}

}  // namespace
}  // namespace kerndock::test
