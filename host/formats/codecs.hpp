#pragma once

#include <string>
#include <string_view>

#include "formats/picture.hpp"

// libpng and libjpeg want error handlers that never return. Ours throw, which unwinds the
// libraries' frames as their usual longjmp would, and unlike it runs our destructors.
namespace kerndock::formats {

inline constexpr size_t max_png_side = 1'000'000;
inline constexpr size_t max_jpeg_side = 65'500;

/// 16-bit samples are kept, or scaled to 8 bits if the options name a dtype of one byte. A
/// transparent colour becomes alpha if the options ask for four channels.
Picture decode_png(std::string_view bytes, const ReadOptions& options);
std::string encode_png(const Picture& picture);

Picture decode_jpeg(std::string_view bytes, const ReadOptions& options);

/// Takes 8-bit grey or RGB.
std::string encode_jpeg(const Picture& picture);

/// The orientation that a JPEG's APP1 segment or a PNG's eXIf chunk gives, or 0 if it gives none.
int exif_orientation(std::string_view data);

}  // namespace kerndock::formats
