#include "formats/pictures/picture.hpp"

#include <algorithm>
#include <limits>

#include "core/error.hpp"
#include "core/text.hpp"

namespace kerndock::formats {
namespace {

template <class Sample>
void convert_pixels(const Picture& from, Picture& to) {
  const auto* in = reinterpret_cast<const Sample*>(from.samples.data());
  auto* out = reinterpret_cast<Sample*>(to.samples.data());
  const size_t step = from.channels >= 3 ? 1 : 0;  // from red to green, and on to blue
  for (size_t left = from.height * from.width; left > 0; --left) {
    const uint32_t red = in[0];
    const uint32_t green = in[step];
    const uint32_t blue = in[2 * step];
    if (to.channels == 1) {
      out[0] = (red * 19595 + green * 38470 + blue * 7471 + 32768) >> 16;
    } else {
      std::ranges::copy(std::array{red, green, blue}, out);
    }
    if (to.channels == 4) {
      out[3] = from.channels % 2 == 0 ? in[from.channels - 1] : std::numeric_limits<Sample>::max();
    }
    in += from.channels;
    out += to.channels;
  }
}

}  // namespace

void Picture::reserve() {
  if (height > max_picture_bytes / row_bytes()) {
    throw input_error(
        "a picture of {} x {} pixels with {} is past the limit of {}; use .npy for "
        "larger arrays",
        width, height, plural(channels, "channel"), format_bytes(max_picture_bytes));
  }
  samples.reserve(height * row_bytes());
}

unsigned char* Picture::row(size_t y) {
  samples.resize(std::max(samples.size(), (y + 1) * row_bytes()));
  return reinterpret_cast<unsigned char*>(&samples[y * row_bytes()]);
}

Picture with_channels(Picture picture, size_t channels) {
  if (channels == picture.channels) return picture;
  Picture result{picture.height, picture.width, channels, picture.dtype};
  result.reserve();
  result.samples.resize(result.height * result.row_bytes());
  if (picture.dtype == DType::uint8) {
    convert_pixels<uint8_t>(picture, result);
  } else {
    convert_pixels<uint16_t>(picture, result);
  }
  return result;
}

Picture upright(Picture picture, int orientation) {
  if (orientation < 2 || orientation > 8) return picture;
  const bool transposed = orientation >= 5;
  const bool from_right = orientation == 2 || orientation == 3 || orientation >= 7;
  const bool from_bottom =
      orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  Picture result{transposed ? picture.width : picture.height,
                 transposed ? picture.height : picture.width, picture.channels, picture.dtype};
  result.samples.resize(picture.samples.size());
  const size_t pixel = picture.pixel_bytes();
  std::byte* next = result.samples.data();
  for (size_t y = 0; y < result.height; ++y) {
    for (size_t x = 0; x < result.width; ++x) {
      size_t row = transposed ? x : y;
      size_t column = transposed ? y : x;
      if (from_bottom) row = picture.height - 1 - row;
      if (from_right) column = picture.width - 1 - column;
      next = std::copy_n(&picture.samples[(row * picture.width + column) * pixel], pixel, next);
    }
  }
  return result;
}

int exif_orientation(std::string_view data) {
  constexpr std::string_view signature("Exif\0\0", 6);
  constexpr size_t entry_bytes = 12;
  constexpr size_t orientation_tag = 0x112;
  const std::string_view tiff = data.substr(data.starts_with(signature) ? signature.size() : 0);
  const bool big_endian = tiff.starts_with("MM");
  if (!big_endian && !tiff.starts_with("II")) return 0;
  // Viewers show a picture whose EXIF data is damaged, so what lies outside reads as zero.
  const auto number = [&](size_t offset, size_t length) {
    size_t value = 0;
    for (size_t k = 0; k < length && offset + length <= tiff.size(); ++k) {
      value = value << 8 | static_cast<uint8_t>(tiff[offset + (big_endian ? k : length - 1 - k)]);
    }
    return value;
  };
  const size_t directory = number(4, 4);
  for (size_t k = 0; k < number(directory, 2); ++k) {
    const size_t entry = directory + 2 + k * entry_bytes;
    if (number(entry, 2) == orientation_tag) return static_cast<int>(number(entry + 8, 2));
  }
  return 0;
}

}  // namespace kerndock::formats
