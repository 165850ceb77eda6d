#include <zlib.h>

#include <cmath>

#include "host/formats/files.hpp"

namespace kerndock::test {
namespace {

using testing::ElementsAre;

enum Colour { grey = 0, rgb = 2, palette = 3, grey_alpha = 4, rgba = 6 };

std::string big_endian(uint32_t value) {
  const auto byte = [&](int shift) { return static_cast<int>(value >> shift & 255); };
  return bytes({byte(24), byte(16), byte(8), byte(0)});
}

std::string chunk(const std::string& name, const std::string& data) {
  const std::string body = name + data;
  return big_endian(data.size()) + body +
         big_endian(crc32(0, reinterpret_cast<const Bytef*>(body.data()), body.size()));
}

struct Png {
  uint32_t width;
  uint32_t height;
  Colour colour;
  int depth = 8;
  std::string chunks;
  int interlaced = 0;

  /// Each row starts with its filter, which is 0 for none.
  std::string with_rows(std::initializer_list<int> values) const {
    const std::string rows = bytes(values);
    std::string packed(1000, '\0');
    uLongf length = packed.size();
    compress(reinterpret_cast<Bytef*>(packed.data()), &length,
             reinterpret_cast<const Bytef*>(rows.data()), rows.size());
    return "\x89PNG\r\n\x1a\n" +
           chunk("IHDR", big_endian(width) + big_endian(height) +
                             bytes({depth, colour, 0, 0, interlaced})) +
           chunks + chunk("IDAT", packed.substr(0, length)) + chunk("IEND", "");
  }
};

std::vector<double> samples(const std::string& content, const formats::ReadOptions& options = {}) {
  return doubles_of(opened("a.png", content, options));
}

TEST(Png, IsHeightByWidthByItsOwnChannels) {
  const std::string content = Png{1, 2, grey_alpha}.with_rows({0, 10, 20, 0, 30, 40});
  EXPECT_EQ(to_string(opened("a.png", content)->type()), "uint8[2, 1, 2]");
  EXPECT_THAT(samples(content), ElementsAre(10, 20, 30, 40));
  EXPECT_EQ(to_string(opened("a.png", Png{2, 1, grey}.with_rows({0, 1, 2}))->type()),
            "uint8[1, 2, 1]");
}

TEST(Png, GammaIsNotApplied) {
  EXPECT_THAT(
      samples(Png{1, 1, rgb, 8, chunk("gAMA", big_endian(100'000))}.with_rows({0, 10, 100, 200})),
      ElementsAre(10, 100, 200));
}

TEST(Png, APaletteBecomesItsColoursWithAlphaIfItHasAny) {
  const std::string colours = chunk("PLTE", bytes({1, 2, 3, 4, 5, 6}));
  EXPECT_THAT(samples(Png{2, 1, palette, 4, colours}.with_rows({0, 0x10})),
              ElementsAre(4, 5, 6, 1, 2, 3));
  EXPECT_THAT(
      samples(Png{2, 1, palette, 4, colours + chunk("tRNS", bytes({9}))}.with_rows({0, 0x10})),
      ElementsAre(4, 5, 6, 255, 1, 2, 3, 9));
}

TEST(Png, FewBitsAreStretchedToEight) {
  EXPECT_THAT(samples(Png{4, 1, grey, 2}.with_rows({0, 0b00'01'10'11})),
              ElementsAre(0, 85, 170, 255));
}

TEST(Png, SixteenBitsAreKeptUnlessUint8IsAskedFor) {
  const std::string content = Png{2, 1, grey, 16}.with_rows({0, 0x12, 0xff, 0xff, 0xff});
  EXPECT_EQ(to_string(opened("a.png", content)->type()), "uint16[1, 2, 1]");
  EXPECT_THAT(samples(content), ElementsAre(0x12ff, 0xffff));
  EXPECT_THAT(samples(content, {.dtype = DType::float32, .channels = 1}),
              ElementsAre(0x12ff, 0xffff));
  EXPECT_THAT(samples(content, {.dtype = DType::uint8}), ElementsAre(19, 255));
}

TEST(Png, ChannelsKeepsSixteenBits) {
  const std::string red = Png{1, 1, rgb, 16}.with_rows({0, 0xff, 0xff, 0, 0, 0, 0});
  const std::string white = Png{1, 1, rgb, 16}.with_rows({0, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff});
  const std::string keyed =
      Png{2, 1, grey, 16, chunk("tRNS", bytes({1, 9}))}.with_rows({0, 1, 8, 1, 9});
  EXPECT_THAT(samples(red, {.channels = 1}), ElementsAre(19595));
  EXPECT_THAT(samples(white, {.channels = 1}), ElementsAre(65535));
  EXPECT_THAT(samples(red, {.channels = 4}), ElementsAre(65535, 0, 0, 65535));
  EXPECT_THAT(samples(keyed, {.channels = 4}), ElementsAre(264, 264, 264, 65535, 265, 265, 265, 0));
}

TEST(Png, IsTurnedAsItsExifChunkSaysBeforeOrAfterThePixels) {
  const std::string stored = Png{3, 2, grey}.with_rows({0, 1, 2, 3, 0, 4, 5, 6});
  const std::vector<std::vector<double>> shown{
      {1, 2, 3, 4, 5, 6}, {3, 2, 1, 6, 5, 4}, {6, 5, 4, 3, 2, 1}, {4, 5, 6, 1, 2, 3},
      {1, 4, 2, 5, 3, 6}, {4, 1, 5, 2, 6, 3}, {6, 3, 5, 2, 4, 1}, {3, 6, 2, 5, 1, 4}};
  for (int orientation = 1; orientation <= 8; ++orientation) {
    for (const char* next_chunk : {"IDAT", "IEND"}) {
      std::string content = stored;
      content.insert(content.find(next_chunk) - 4, chunk("eXIf", exif_orientation(orientation)));
      const SourcePtr picture = opened("a.png", content);
      EXPECT_EQ(doubles_of(picture), shown[orientation - 1]) << orientation << next_chunk;
      EXPECT_EQ(picture->type().shape[0], orientation <= 4 ? 2 : 3);
    }
  }
}

TEST(Png, ExifDataMayHaveAJpegsPrefixAndIsIgnoredIfDamaged) {
  const auto with_exif = [](const std::string& data) {
    return samples(Png{2, 1, grey, 16, chunk("eXIf", data)}.with_rows({0, 1, 0, 2, 0}));
  };
  EXPECT_THAT(with_exif("Exif" + bytes({0, 0}) + exif_orientation(2)), ElementsAre(512, 256));
  for (const std::string& damaged :
       {exif_orientation(9), exif_orientation(2).substr(0, 15), std::string()}) {
    EXPECT_THAT(with_exif(damaged), ElementsAre(256, 512));
  }
}

TEST(Png, InterlacedPassesArePutTogether) {
  EXPECT_THAT(samples(Png{2, 2, grey, 8, "", 1}.with_rows({0, 1, 0, 2, 0, 3, 4})),
              ElementsAre(1, 2, 3, 4));
}

TEST(Png, ChannelsConvertsAsPillowDoes) {
  const std::string coloured = Png{1, 1, rgba}.with_rows({0, 200, 100, 50, 7});
  const std::string keyed = Png{2, 1, grey, 8, chunk("tRNS", bytes({0, 9}))}.with_rows({0, 8, 9});
  EXPECT_THAT(samples(coloured, {.channels = 1}), ElementsAre(124));
  EXPECT_THAT(samples(coloured, {.channels = 3}), ElementsAre(200, 100, 50));
  EXPECT_THAT(samples(Png{1, 1, rgb}.with_rows({0, 1, 2, 3}), {.channels = 4}),
              ElementsAre(1, 2, 3, 255));
  EXPECT_THAT(samples(keyed), ElementsAre(8, 9));
  EXPECT_THAT(samples(keyed, {.channels = 4}), ElementsAre(8, 8, 8, 255, 9, 9, 9, 0));
  EXPECT_THAT(opening("a.png", coloured, {.channels = 2}), fails_with("1, 3 or 4"));
}

TEST(Png, ATruncatedOrDamagedFileIsFoundOutWhenOpened) {
  std::string content = Png{2, 2, grey}.with_rows({0, 1, 2, 0, 3, 4});
  expect_every_truncation_refused("a.png", content);
  expect_damage_survived("a.png", content);
  content[content.find("IDAT") + 7] ^= 1;
  EXPECT_THAT(opening("a.png", content), fails_with("damaged"));
}

TEST(Png, ASizePastTheLimitsIsRefusedBeforeDecoding) {
  EXPECT_THAT(opening("a.png", Png{100'000, 100'000, rgb}.with_rows({0})),
              fails_with("limit of 2.0 GiB"));
  EXPECT_THAT(opening("a.png", Png{2'000'000'000, 1, grey}.with_rows({0})),
              fails_with("1000000 a side"));
}

TEST(Png, TheContentDecidesWhateverPictureTheNameClaims) {
  EXPECT_THAT(doubles_of(opened("a.JPG", Png{1, 1, grey}.with_rows({0, 42}))), ElementsAre(42));
  EXPECT_THAT(opening("a.png", "RIFF....WEBPVP8 "), fails_with("WebP", "convert it"));
  EXPECT_THAT(opening("a.png", "<html>"), fails_with("neither a PNG nor a JPEG"));
}

TEST(Png, WhatIsWrittenComesBackExactly) {
  for (const DType dtype : {DType::uint8, DType::uint16}) {
    for (const int64_t channels : {1, 2, 3, 4}) {
      const TensorType type{dtype, {5, 7, channels}};
      std::vector<uint8_t> content(type.bytes());
      for (size_t k = 0; k < content.size(); ++k) content[k] = k * k * 37;
      const SourcePtr back = opened("a.png", written("a.png", array_of(type, content)));
      EXPECT_EQ(back->type(), type);
      EXPECT_EQ(elements_of<uint8_t>(back), content);
    }
  }
}

TEST(Png, RangeScalesRoundsAndClamps) {
  const SourcePtr source =
      array_of<float>({DType::float32, {1, 6}}, {-5, -1, -0.5, 1, INFINITY, NAN});
  EXPECT_THAT(samples(written("a.png", source, {.range = {{-1, 1}}})),
              ElementsAre(0, 0, 64, 255, 255, 0));
  EXPECT_THAT(samples(written("a.png", source, {.range = {{1, -1}}})),
              ElementsAre(255, 255, 191, 0, 0, 0));
}

TEST(Png, WithoutARangeTrueIsWhiteAndIntegersMustFit) {
  EXPECT_THAT(samples(written("a.png", array_of<uint8_t>({DType::boolean, {1, 2}}, {0, 1}))),
              ElementsAre(0, 255));
  EXPECT_THAT(samples(written("a.png", array_of<int32_t>({DType::int32, {1, 2}}, {3, 255}))),
              ElementsAre(3, 255));
  EXPECT_THAT([] { written("a.png", array_of<int32_t>({DType::int32, {1, 2}}, {3, 256})); },
              fails_with("a.png", "256 (element 1)", "\"range\""));
}

TEST(Png, WhatNoPictureCanHoldIsRefusedFromItsTypeAlone) {
  const auto checking = [](const TensorType& type, const formats::WriteOptions& options = {}) {
    return [=] { formats::check_writable("a.png", type, options); };
  };
  for (const Shape& shape : {Shape{9}, Shape{3, 8, 8}, Shape{0, 8}, Shape{1, 8, 8, 3}}) {
    EXPECT_THAT(checking({DType::uint8, shape}),
                fails_with("a.png", "[height, width]", to_string(shape)));
  }
  EXPECT_THAT(checking({DType::float32, {8, 8}}), fails_with("needs a \"range\""));
  EXPECT_THAT(checking({DType::float32, {8, 8}}, {.range = {{1, 1}}}), fails_with("two different"));
  EXPECT_THAT(checking({DType::complex64, {8, 8}}), fails_with("complex"));
  EXPECT_EQ(formats::check_writable("a.png", {DType::uint8, {8, 8}}), std::nullopt);
}

}  // namespace
}  // namespace kerndock::test
