#include <cmath>
#include <numeric>

#include "host/formats/files.hpp"
#include "host/public_data_test.hpp"

namespace kerndock::test {
namespace {

using testing::ElementsAre;

std::string npy(const std::string& header, const std::string& data = "", int version = 1) {
  const int length = static_cast<int>(header.size());
  return "\x93NUMPY" + bytes({version, 0, length % 256, length / 256}) +
         std::string(version > 1 ? 2 : 0, '\0') + header + data;
}

std::string dict(std::string_view descr, std::string_view shape,
                 std::string_view fortran = "False") {
  return fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': {}, }}", descr, fortran,
                     shape);
}

TEST(Npy, ReadsEachVersion) {
  for (const int version : {1, 2, 3}) {
    const SourcePtr source =
        opened("a.npy", npy(dict("<i2", "(2, 1)"), bytes({1, 1, 0xff, 0xff}), version));
    EXPECT_EQ(to_string(source->type()), "int16[2, 1]");
    EXPECT_THAT(doubles_of(source), ElementsAre(257, -1));
  }
  EXPECT_THAT(opening("a.npy", npy(dict("<i2", "(0,)"), "", 4)), fails_with("version 4"));
}

TEST(Npy, ReadsHeadersAsOtherWritersSpellThem) {
  const std::string header = R"({"shape":(1L,2L),"fortran_order":False,"descr":"u1"})";
  EXPECT_EQ(to_string(opened("a.npy", npy(header, "AB"))->type()), "uint8[1, 2]");
}

TEST(Npy, SwapsBigEndianElementsAndEachPartOfAComplexOne) {
  EXPECT_THAT(doubles_of(opened("a.npy", npy(dict(">u2", "()"), bytes({1, 2})))), ElementsAre(258));
  EXPECT_THAT(
      doubles_of(opened("a.npy", npy(dict(">f8", "()"), bytes({0xc0, 4, 0, 0, 0, 0, 0, 0})))),
      ElementsAre(-2.5));
  EXPECT_THAT(elements_of<float>(opened(
                  "a.npy", npy(dict(">c8", "(1,)"), bytes({0x3f, 0x80, 0, 0, 0xc0, 0, 0, 0})))),
              ElementsAre(1, -2));
}

TEST(Npy, GivesAnyPartOfAColumnMajorArrayInRowMajorOrder) {
  const SourcePtr source = opened("a.npy", npy(dict("|u1", "(2, 2, 3)", "True"),
                                               bytes({0, 6, 3, 9, 1, 7, 4, 10, 2, 8, 5, 11})));
  EXPECT_THAT(doubles_of(source), ElementsAre(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11));
  EXPECT_THAT(elements_of<uint8_t>(source, 4, 6), ElementsAre(4, 5, 6, 7, 8, 9));
}

TEST(Npy, DTypeConvertsTheElements) {
  EXPECT_THAT(elements_of<float>(
                  opened("a.npy", npy(dict("|u1", "(2,)"), "AB"), {.dtype = DType::float32})),
              ElementsAre(65, 66));
}

TEST(Npy, WritesWhatNumPyWould) {
  std::string header = dict("<i2", "(2,)");
  header.resize(117, ' ');
  const SourcePtr source = array_of<int16_t>({DType::int16, {2}}, {1, -2});
  EXPECT_EQ(written("a.npy", source), npy(header + "\n", bytes({1, 0, 0xfe, 0xff})));
  EXPECT_EQ(formats::check_writable("a.npy", source->type()), 132);
}

TEST(Npy, EveryDTypeAndEdgeShapeComesBack) {
  for (const DTypeInfo& row : dtypes) {
    for (const Shape& shape : {Shape{}, Shape{0}, Shape{10, 0}, Shape{2, 3}, Shape(max_rank, 1)}) {
      const std::vector<double> ones(TensorType{row.dtype, shape}.size(), 1);
      const SourcePtr source = recast(array_of({DType::float64, shape}, ones), {row.dtype, shape});
      const std::string content = written("a.npy", source);
      const SourcePtr back = opened("a.npy", content);
      const bool is_widened = row.name == "bfloat16" || row.name.starts_with("float8");
      EXPECT_EQ(back->type(), (TensorType{is_widened ? DType::float32 : row.dtype, shape}));
      EXPECT_EQ(doubles_of(back), ones) << row.name;
      EXPECT_EQ(formats::check_writable("a.npy", source->type()), content.size());
    }
  }
}

TEST(Npy, TwoByteRecordsAreBFloat16OnlyIfTheJobSaysSo) {
  const std::string content = npy(dict("<V2", "(1,)"), bytes({0x49, 0x40}));
  EXPECT_THAT(doubles_of(opened("a.npy", content, {.dtype = DType::bfloat16})),
              ElementsAre(3.140625));
  EXPECT_THAT(opening("a.npy", content), fails_with("bfloat16", "\"dtype\""));
}

TEST(Npy, SaysWhatAFileHoldsThatIsNoArrayOfNumbers) {
  EXPECT_THAT(opening("a.npy", npy(dict("|O", "(1,)"))), fails_with("pickled"));
  EXPECT_THAT(opening("a.npy", npy(dict("<U3", "(1,)"))), fails_with("text"));
  EXPECT_THAT(opening("a.npy", npy(dict("<f16", "(1,)"))), fails_with("extended-precision"));
  EXPECT_THAT(opening("a.npy", npy("{'descr': [('x', '<f4')]}")), fails_with("structured"));
  EXPECT_THAT(opening("a.npy", "PK\3\4...."), fails_with(".npz"));
  EXPECT_THAT(opening("a.npy", "1,2,3\n4,5,6\n"), fails_with("does not start as a .npy"));
}

TEST(Npy, RefusesADamagedHeader) {
  EXPECT_THAT(opening("a.npy", npy("{'descr': '<f4', 'shape': ()}")),
              fails_with("lacks 'fortran_order'"));
  EXPECT_THAT(opening("a.npy", npy("{'shape': (), 'shape': ()}")), fails_with("repeats 'shape'"));
  EXPECT_THAT(opening("a.npy", npy(dict("", "()"))), fails_with("unknown dtype"));
  EXPECT_THAT(opening("a.npy", npy(dict("<f4", "(-1,)"))), fails_with("negative"));
  EXPECT_THAT(opening("a.npy", npy(dict("<f4", "(4294967296, 4294967296)"))),
              fails_with("too large"));
  EXPECT_THAT(opening("a.npy", npy(dict("<f4", "(99999999999999999999,)"))),
              fails_with("below 2^63"));
  EXPECT_THAT(opening("a.npy", "\x93NUMPY" + bytes({2, 0, 255, 255, 255, 255})),
              fails_with("limit is 1.0 MiB"));
}

TEST(Npy, ATruncatedOrDamagedFileIsFoundOutWhenOpened) {
  const std::string content = npy(dict(">i2", "(2, 2)", "True"), "12345678");
  expect_every_truncation_refused("a.npy", content);
  expect_damage_survived("a.npy", content);
}

class NpySamples : public PublicDataTest {
 protected:
  SourcePtr sample(const std::string& name, const std::string& key) const {
    return formats::open(file("npy/" + name + ".npz"), {.key = key});
  }

  SourcePtr sample(const std::string& name) const {
    return formats::open(file("npy/" + name + ".npy"));
  }
};

TEST_F(NpySamples, ThoseOfNpyioGiveNumPysValues) {
  for (const char* dtype : {"int8", "int16", "int32", "int64", "uint8", "uint16", "uint32",
                            "uint64", "float32", "float64"}) {
    const std::string stem = fmt::format("npyio/data_{}_", dtype);
    EXPECT_EQ(to_string(sample(stem + "2x3_forder")->type()), fmt::format("{}[2, 3]", dtype));
    EXPECT_THAT(doubles_of(sample(stem + "2x3_corder")), ElementsAre(0, 1, 2, 3, 4, 5));
    EXPECT_THAT(doubles_of(sample(stem + "2x3_forder")), ElementsAre(0, 2, 4, 1, 3, 5));
    EXPECT_THAT(doubles_of(sample(stem + "scalar_corder")), ElementsAre(42));
  }
  EXPECT_THAT(doubles_of(sample("npyio/nans_inf")),
              ElementsAre(testing::IsNan(), -INFINITY, 0, INFINITY));
  EXPECT_THAT([&] { sample("npyio/ragged-array"); }, fails_with("pickled"));
}

TEST_F(NpySamples, TheArchivesOfNpyioGiveNumPysValues) {
  const std::string stem = "npyio/data_float64_";
  EXPECT_THAT(doubles_of(sample(stem + "corder", "arr0")), ElementsAre(0, 1, 2, 3, 4, 5));
  EXPECT_THAT(doubles_of(sample(stem + "forder", "arr0")), ElementsAre(0, 2, 4, 1, 3, 5));
  EXPECT_EQ(to_string(sample(stem + "forder", "arr1")->type()), "float64[6, 1]");
}

TEST_F(NpySamples, ThoseOfNdarrayGiveNumPysValuesInEveryOrder) {
  std::vector<double> reals(24);
  std::iota(reals.begin(), reals.end(), 0);
  std::vector<double> parts;
  for (const double real : reals) parts.insert(parts.end(), {real, -real});
  for (const std::string order : {"big_endian_fortran", "big_endian_standard",
                                  "little_endian_fortran", "little_endian_standard"}) {
    EXPECT_EQ(doubles_of(sample("ndarray-npy/example_f64_" + order)), reals);
    EXPECT_EQ(elements_of<double>(sample("ndarray-npy/example_c64_" + order)), parts);
  }
  EXPECT_THAT(elements_of<uint8_t>(sample("ndarray-npy/example_bool_standard"), 0, 5),
              ElementsAre(1, 0, 1, 0, 1));
}

}  // namespace
}  // namespace kerndock::test
