#include <fmt/core.h>

#include <array>
#include <random>

#include "support/bytes.hpp"
#include "support/command.hpp"

namespace kerndock::test {
namespace {

using nlohmann::json;
using testing::DoubleNear;
using testing::Pointwise;

struct Picture {
  int height;
  int width;
  int channels;
  std::vector<uint8_t> samples;

  static Picture noise(int height, int width, int channels, unsigned levels = 256) {
    std::mt19937 random(height);
    std::vector<uint8_t> samples(height * width * channels);
    for (uint8_t& sample : samples) sample = random() % levels;
    return {height, width, channels, samples};
  }

  /// A grey picture has no axis of channels.
  std::string npy_shape() const {
    if (channels == 1) return fmt::format("({}, {})", height, width);
    return fmt::format("({}, {}, {})", height, width, channels);
  }

  /// The weighted sum over a square around each sample, in doubles and with the edges clamped.
  template <class Weight>
  std::vector<double> correlate(int radius, Weight weight) const {
    std::vector<double> sums(samples.size());
    for (int index = 0; index < std::ssize(sums); ++index) {
      for (int down = -radius; down <= radius; ++down) {
        for (int right = -radius; right <= radius; ++right) {
          const int row = std::clamp(index / channels / width + down, 0, height - 1);
          const int column = std::clamp(index / channels % width + right, 0, width - 1);
          sums[index] +=
              weight(down, right) * samples[(row * width + column) * channels + index % channels];
        }
      }
    }
    return sums;
  }

  std::vector<double> blurred(double sigma) const {
    const auto bell = [&](int down, int right) {
      return std::exp(-(down * down + right * right) / (2 * sigma * sigma));
    };
    const int radius = static_cast<int>(std::lround(4 * sigma));
    const double total = Picture{1, 1, 1, {1}}.correlate(radius, bell)[0];
    return correlate(radius, [&](int down, int right) { return bell(down, right) / total; });
  }

  std::vector<double> edges() const {
    const auto slope = [](int across, int along) { return along * (across == 0 ? 2.0 : 1.0); };
    std::vector<double> lengths = correlate(1, slope);
    const auto vertical = correlate(1, [&](int down, int right) { return slope(right, down); });
    for (size_t at = 0; at < lengths.size(); ++at)
      lengths[at] = std::hypot(lengths[at], vertical[at]);
    return lengths;
  }
};

class ImagePlugin : public DeviceTest {
 protected:
  /// Runs a step on x in each dtype. An integer result must be `want` rounded.
  void expect_result(const Picture& picture, const std::string& step, std::vector<double> want,
                     const std::string& result = "y") const {
    SCOPED_TRACE(picture.npy_shape() + " " + step);
    scratch.write("x.npy", npy_file("|u1", picture.npy_shape(), bytes_of(picture.samples)));
    json job = json::parse(R"({"buffers": {"x": {"file": "x.npy", "dtype": "${t}"}}})");
    job["steps"].push_back(json::parse(step));
    job["checks"].push_back({{"buffer", result}, {"reference", true}});
    job["outputs"][result] = "${t}.raw";
    ASSERT_THAT(run_job(job.dump(), {"--sweep", "t=uint8,uint16,float32"}), passes());
    EXPECT_THAT(numbers_in(read("float32.raw"), "float32"), Pointwise(DoubleNear(1e-3), want));
    EXPECT_THAT(numbers_in(read("uint16.raw"), "uint16"), Pointwise(DoubleNear(0.501), want));
    for (double& value : want) value = std::min(value, 255.0);
    EXPECT_THAT(numbers_in(read("uint8.raw"), "uint8"), Pointwise(DoubleNear(0.501), want));
  }

  static std::string blur(double sigma) {
    return R"({"op": "image.blur", "args": {"x": "x", "out": "y", "sigma": )" +
           std::to_string(sigma) + "}}";
  }

  const std::string sobel = R"({"op": "image.sobel", "args": {"x": "x", "out": "y"}})";
};
KERNDOCK_ON_EVERY_DEVICE(ImagePlugin);

constexpr std::array<std::array<int, 3>, 5> shapes{
    {{1, 1, 1}, {1, 9, 4}, {7, 1, 2}, {13, 37, 1}, {19, 11, 3}}};

TEST_P(ImagePlugin, BlursEachChannelWithAGaussianAndClampedEdges) {
  for (const auto& [height, width, channels] : shapes) {
    const Picture picture = Picture::noise(height, width, channels);
    expect_result(picture, blur(1.3), picture.blurred(1.3));
  }
}

TEST_P(ImagePlugin, BlursWithASigmaWiderThanThePicture) {
  const Picture picture = Picture::noise(3, 4, 1);
  expect_result(picture, blur(20), picture.blurred(20));
}

TEST_P(ImagePlugin, LeavesThePictureAsItIsAtSigmaZero) {
  const Picture picture = Picture::noise(5, 6, 3);
  expect_result(picture, blur(0), {picture.samples.begin(), picture.samples.end()});
}

TEST_P(ImagePlugin, KeepsWhiteWhiteAtTheLargestSigma) {
  expect_result({2, 3, 1, std::vector<uint8_t>(6, 255)}, blur(100), std::vector(6, 255.0));
}

TEST_P(ImagePlugin, BlursInPlaceWithSigmaOneByDefaultUnderAnyLaunch) {
  const Picture picture = Picture::noise(21, 17, 3);
  expect_result(picture, R"({"op": "image.blur", "args": {"x": "x", "out": "x"},
                             "launch": {"grid": 2, "block": [5, 7]}})",
                picture.blurred(1), "x");
}

TEST_P(ImagePlugin, GivesTheLengthOfTheSobelGradientWithClampedEdges) {
  for (const auto& [height, width, channels] : shapes) {
    const Picture picture = Picture::noise(height, width, channels, 128);
    expect_result(picture, sobel, picture.edges());
  }
}

TEST_P(ImagePlugin, FindsAStepFourTimesAsHighAndSaturatesUint8) {
  expect_result({1, 6, 1, {0, 0, 10, 10, 110, 110}}, sobel, {0, 40, 40, 400, 400, 0});
}

TEST_P(ImagePlugin, KeepsSixteenBitsFromOnePngToAnother) {
  ASSERT_THAT(run_job(R"({"outputs": {"x": "deep.png"}, "buffers": {
      "x": {"dtype": "uint16", "values": [[300, 300, 1301, 1301, 65535, 65535]]}}})"),
              passes());
  const auto job = [](const std::string& outputs) {
    return R"({"buffers": {"x": {"file": "deep.png"}},
      "steps": [{"op": "image.sobel", "args": {"x": "x", "out": "edges"}},
                {"op": "image.blur", "args": {"x": "x", "sigma": 0.5, "out": "soft"}}],
      "checks": [{"buffer": "edges", "reference": true}, {"buffer": "soft", "reference": true}],
      "outputs": )" +
           outputs + "}";
  };
  ASSERT_THAT(run_job(job(R"({"edges": "edges.png", "soft": "soft.raw"})")), passes());
  const std::vector<double> soft{300, 407, 1211, 8155, 58680, 65518};
  EXPECT_THAT(numbers_in(read("soft.raw"), "uint16"), Pointwise(DoubleNear(0.1), soft));
  EXPECT_THAT(run_job(R"({"buffers": {"x": {"file": "edges.png"}}, "checks": [
      {"buffer": "x", "values": [0, 4004, 4004, 65535, 65535, 0]},
      {"buffer": "x", "file": "edges.png"}]})"),
              passes());
  EXPECT_THAT(run_job(job(R"({"soft": "soft.jpg"})")), is_refused(2, "\"range\"", "[0, 65535]"));
  EXPECT_THAT(run_job(job(R"({"soft": {"file": "soft.jpg", "range": [0, 65535]}})")), passes());
}

TEST_P(ImagePlugin, TakesMoreRowsThanAGridHasAlongY) {
  const Picture picture = Picture::noise(65'539, 1, 1, 64);
  expect_result(picture, blur(0.3), picture.blurred(0.3));
  expect_result(picture, sobel, picture.edges());
}

TEST_P(ImagePlugin, KeepsAShapeWithNoElements) {
  const Outcome outcome = run_job(R"({
    "buffers": {"a": {"shape": [10, 0]}, "b": {"shape": [2, 2, 0], "dtype": "uint8"}},
    "steps": [{"op": "image.blur", "args": {"x": "a", "out": "c"}},
              {"op": "image.sobel", "args": {"x": "b", "out": "d"}}]})");
  ASSERT_THAT(outcome, passes());
  EXPECT_EQ(outcome.json()["buffers"]["c"]["shape"], json({10, 0}));
  EXPECT_EQ(outcome.json()["buffers"]["d"]["shape"], json({2, 2, 0}));
}

TEST_P(ImagePlugin, RefusesASigmaOutOfRange) {
  EXPECT_THAT(run_job(R"({"buffers": {"x": {"shape": [2, 2]}}, "steps": [)" + blur(-1) + "]}"),
              is_refused(2, "steps[0].args.sigma", "from 0 to 100"));
}

TEST_P(ImagePlugin, PassesValidation) {
  EXPECT_THAT(kerndock({"validate", "image", "--device", device()}),
              passes("image.blur", "image.sobel"));
}

}  // namespace
}  // namespace kerndock::test
