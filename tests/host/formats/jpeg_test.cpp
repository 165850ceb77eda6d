#include "host/formats/files.hpp"

namespace kerndock::test {
namespace {

using testing::ElementsAre;

std::string segment(int marker, const std::string& data) {
  const int length = static_cast<int>(data.size()) + 2;
  return bytes({0xff, marker, length / 256, length % 256}) + data;
}

/// A baseline JPEG of flat 8 x 8 blocks. Each is `steps[k]` brighter than the one before it in its
/// component, from 128 on. A step is 32 to 63 up or down, so that a block takes exactly one byte.
std::string jpeg(int width, int height, int components, const std::vector<int>& steps,
                 const std::string& extra = "") {
  std::string frame = bytes({8, height / 256, height % 256, width / 256, width % 256, components});
  std::string scan = bytes({components});
  for (int id = 1; id <= components; ++id) {
    frame += bytes({id, 0x11, 0});
    scan += bytes({id, 0});
  }
  const auto one_code = [](int table, int symbol) {
    return segment(0xc4, bytes({table, 1}) + std::string(15, '\0') + bytes({symbol}));
  };
  std::string content = "\xff\xd8" + extra + segment(0xdb, '\0' + std::string(64, 8)) +
                        segment(0xc0, frame) + one_code(0x00, 6) + one_code(0x10, 0) +
                        segment(0xda, scan + bytes({0, 63, 0}));
  for (const int step : steps) content += static_cast<char>((step > 0 ? step : step + 63) << 1);
  return content + "\xff\xd9";
}

/// 16 wide and 12 high. Its quarters are 88 and 128 above, 168 and 208 below.
std::string quarters(const std::string& extra = "") {
  return jpeg(16, 12, 1, {-40, 40, 40, 40}, extra);
}

std::string exif(int orientation, bool big_endian) {
  return segment(0xe1, "Exif" + bytes({0, 0}) + exif_orientation(orientation, big_endian));
}

/// Top left, top right, bottom left, bottom right.
std::vector<double> corners(const SourcePtr& picture) {
  const std::vector<double> all = doubles_of(picture);
  const size_t width = picture->type().shape[1];
  return {all.front(), all[width - 1], all[all.size() - width], all.back()};
}

TEST(Jpeg, GreyHasOneChannel) {
  const SourcePtr picture = opened("a.jpeg", quarters());
  EXPECT_EQ(to_string(picture->type()), "uint8[12, 16, 1]");
  EXPECT_THAT(corners(picture), ElementsAre(88, 128, 168, 208));
}

TEST(Jpeg, ColourAndInksBecomeRgb) {
  // Y, Cb, Cr = 168, 88, 168, by JFIF's formulas.
  EXPECT_THAT(doubles_of(opened("a.jpg", jpeg(1, 1, 3, {40, -40, 40}))), ElementsAre(224, 153, 97));
  // 168, 88 and 188, each times 178 / 255.
  EXPECT_THAT(doubles_of(opened("a.jpg", jpeg(1, 1, 4, {40, -40, 60, 50}))),
              ElementsAre(117, 61, 131));
}

TEST(Jpeg, IsTurnedAsItsExifOrientationSays) {
  const std::vector<std::vector<double>> shown{
      {88, 128, 168, 208},  // as stored
      {128, 88, 208, 168},  // mirrored
      {208, 168, 128, 88},  // turned by half
      {168, 208, 88, 128},  // upside down
      {88, 168, 128, 208},  // transposed
      {168, 88, 208, 128},  // turned clockwise
      {208, 128, 168, 88},  // transposed along the other diagonal
      {128, 208, 88, 168},  // turned anticlockwise
  };
  for (int orientation = 1; orientation <= 8; ++orientation) {
    for (const bool big_endian : {false, true}) {
      const SourcePtr picture =
          opened("a.jpg", quarters(segment(0xe1, "XMP") + exif(orientation, big_endian)));
      EXPECT_EQ(corners(picture), shown[orientation - 1]) << orientation;
      EXPECT_EQ(picture->type().shape[0], orientation <= 4 ? 12 : 16);
    }
  }
}

TEST(Jpeg, ATruncatedOrDamagedFileIsFoundOutWhenOpened) {
  expect_every_truncation_refused("a.jpg", quarters());
  expect_damage_survived("a.jpg", quarters(exif(6, true)));
  EXPECT_THAT(opening("a.jpg", jpeg(16, 12, 1, {40})), fails_with("premature end"));
}

TEST(Jpeg, ASizePastTheLimitIsRefusedBeforeDecoding) {
  EXPECT_THAT(opening("a.jpg", jpeg(65'000, 65'000, 3, {})), fails_with("limit of 2.0 GiB"));
}

TEST(Jpeg, MayHaveFiveHundredScansAndNoMore) {
  const auto progressive = [](int scans) {
    std::string content = jpeg(8, 8, 1, {});
    content[content.find("\xff\xc0") + 1] = '\xc2';
    content.resize(content.find("\xff\xda"));
    while (scans-- > 0) content += segment(0xda, bytes({1, 1, 0, 0, 0, 0})) + bytes({40 << 1});
    return content + "\xff\xd9";
  };
  EXPECT_EQ(opened("a.jpg", progressive(500))->type().size(), 64);
  EXPECT_THAT(opening("a.jpg", progressive(501)), fails_with("limit of 500 scans"));
}

TEST(Jpeg, ASmoothPictureComesBackNearlyAsWritten) {
  const TensorType type{DType::uint8, {200, 250, 3}};
  std::vector<uint8_t> pixels;
  for (int y = 0; y < 200; ++y) {
    for (int x = 0; x < 250; ++x) {
      for (const int sample : {x, y, 255 - x}) pixels.push_back(sample);
    }
  }
  const std::string content = written("a.jpg", array_of(type, pixels));
  EXPECT_TRUE(content.ends_with("\xff\xd9"));
  const SourcePtr back = opened("a.jpg", content);
  ASSERT_EQ(back->type(), type);
  const std::vector<double> samples = doubles_of(back);
  for (size_t k = 0; k < pixels.size(); ++k) ASSERT_NEAR(samples[k], pixels[k], 5) << k;
}

TEST(Jpeg, RefusesAlphaAndSidesThatItCannotStore) {
  EXPECT_THAT([] { formats::check_writable("a.jpg", {DType::uint8, {8, 8, 4}}); },
              fails_with("no alpha", ".png"));
  EXPECT_THAT([] { formats::check_writable("a.jpg", {DType::uint8, {70'000, 1}}); },
              fails_with("65500"));
}

}  // namespace
}  // namespace kerndock::test
