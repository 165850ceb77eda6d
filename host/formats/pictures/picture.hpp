#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "formats/format.hpp"

// Pictures in memory, and the codecs for PNG and JPEG.
//
// libpng and libjpeg want error handlers that never return. Ours throw, which unwinds the
// libraries' frames as their usual longjmp would, and unlike longjmp runs our destructors.
namespace kerndock::formats {

/// The largest size of a decoded picture.
inline constexpr size_t max_picture_bytes = size_t{2} << 30;

/// A decoded picture, as rows of pixels from the top. A pixel is grey or RGB, and may end in alpha.
struct Picture {
  size_t height = 0;
  size_t width = 0;
  size_t channels = 0;
  DType dtype = DType::uint8;  // or uint16
  std::vector<std::byte> samples;

  size_t pixel_bytes() const { return channels * size_of(dtype); }
  size_t row_bytes() const { return width * pixel_bytes(); }

  /// Reserves memory for all the samples, or refuses a picture that is past the limit.
  void reserve();

  /// Returns the place for row `y`. `samples` grows as rows arrive, so that a small file that
  /// claims a huge size costs little.
  unsigned char* row(size_t y);
};

/// Converts a picture to 1, 3 or 4 channels. Grey has the weights of BT.601, and alpha is dropped
/// or added as opaque.
Picture with_channels(Picture picture, size_t channels);

/// Turns and mirrors a picture as an EXIF orientation, from 1 to 8, asks.
Picture upright(Picture picture, int orientation);

inline constexpr size_t max_png_side = 1'000'000;
inline constexpr size_t max_jpeg_side = 65'500;

/// 16-bit samples are kept, or scaled to 8 bits if the options name a dtype of one byte. A
/// transparent colour becomes alpha if the options ask for four channels.
Picture decode_png(std::string_view bytes, const ReadOptions& options);
std::string encode_png(const Picture& picture);

Picture decode_jpeg(std::string_view bytes, const ReadOptions& options);

/// The picture must be 8-bit grey or RGB.
std::string encode_jpeg(const Picture& picture);

/// Returns the orientation in a JPEG's APP1 segment or a PNG's eXIf chunk, or 0 if there is none.
int exif_orientation(std::string_view data);

}  // namespace kerndock::formats
