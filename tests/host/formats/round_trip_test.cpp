#include "host/formats/files.hpp"

namespace kerndock::test {
namespace {

/// Returns random bits, except that a bool is 0 or 1 and no float is a NaN, because text does not
/// keep a NaN's payload.
SourcePtr random_array(const TensorType& type, std::mt19937& random) {
  std::vector<uint8_t> bytes(type.bytes());
  for (uint8_t& byte : bytes) byte = random() % (type.dtype == DType::boolean ? 2 : 256);
  if (!is_exact(type.dtype)) {
    for (uint8_t& byte : bytes) byte = (byte & 0x7c) == 0x7c ? byte - 4 : byte;
  }
  return array_of(type, bytes);
}

void expect_round_trip(const std::string& name, const SourcePtr& array,
                       const formats::WriteOptions& options = {}) {
  SCOPED_TRACE(name + " of " + to_string(array->type()));
  const SourcePtr back = opened(name, written(name, array, options),
                                {.dtype = array->type().dtype, .dialect = options.dialect});
  EXPECT_EQ(back->type(), array->type());
  EXPECT_TRUE(elements_of<uint8_t>(back) == elements_of<uint8_t>(array));
}

TEST(RoundTrip, AnArchiveGivesBackEveryBitOfEveryDTypeAndShape) {
  std::seed_seq seed{1};
  std::mt19937 random(seed);
  for (const DTypeInfo& row : dtypes) {
    for (const Shape& shape : {Shape{}, {0}, {3, 0}, {2, 3, 5}}) {
      const SourcePtr array = random_array({row.dtype, shape}, random);
      expect_round_trip("a.npz", array, {.compress = random() % 2 == 0});
      if (row.dtype != DType::complex128) expect_round_trip("a.safetensors", array);
    }
  }
}

TEST(RoundTrip, ATableGivesBackEveryBitOfEveryRealDType) {
  std::seed_seq seed{2};
  std::mt19937 random(seed);
  for (const DTypeInfo& row : dtypes) {
    if (is_complex(row.dtype)) continue;
    for (const Shape& shape : {Shape{1, 1}, {40, 1}, {1, 40}, {9, 4}}) {
      const SourcePtr array = random_array({row.dtype, shape}, random);
      for (const char* name : {"a.csv", "a.tsv", "a.txt"}) expect_round_trip(name, array);
      expect_round_trip("a.csv", array, {.dialect = {.decimal = ','}});
    }
  }
  expect_round_trip("a.csv", random_array({DType::int8, {110'000, 2}}, random));
}

}  // namespace
}  // namespace kerndock::test
