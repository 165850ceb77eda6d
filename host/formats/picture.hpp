#pragma once

#include <cstddef>
#include <vector>

#include "formats/format.hpp"

namespace kerndock::formats {

/// The most that a picture may decode to.
inline constexpr size_t max_picture_bytes = size_t{2} << 30;

/// Rows of pixels, from the top. The channels are grey or RGB, and then perhaps alpha.
struct Picture {
  size_t height = 0;
  size_t width = 0;
  size_t channels = 0;
  DType dtype = DType::uint8;  // or uint16
  std::vector<std::byte> samples;

  size_t pixel_bytes() const { return channels * size_of(dtype); }
  size_t row_bytes() const { return width * pixel_bytes(); }

  /// Refuses a picture past the limit.
  void reserve();

  /// `samples` grows as rows arrive, so that a small file that claims a huge size costs little.
  unsigned char* row(size_t y);
};

/// Grey has the weights of BT.601. Alpha is dropped, or added as opaque.
Picture with_channels(Picture picture, size_t channels);

/// Turns and mirrors a picture as an EXIF orientation, from 1 to 8, asks.
Picture upright(Picture picture, int orientation);

}  // namespace kerndock::formats
