#include <png.h>
#include <zlib.h>

#include <algorithm>

#include "core/error.hpp"
#include "formats/pictures/picture.hpp"

namespace kerndock::formats {
namespace {

void ignore_warning(png_structp, png_const_charp) {}

void fail_to_decode(png_structp, png_const_charp message) {
  throw input_error("the PNG is damaged: {}", message);
}

void fail_to_encode(png_structp, png_const_charp message) {
  throw input_error("cannot encode the PNG: {}", message);
}

void take_bytes(png_structp png, png_bytep to, size_t count) {
  auto& rest = *static_cast<std::string_view*>(png_get_io_ptr(png));
  if (count > rest.size()) throw input_error("the PNG is truncated");
  rest.copy(reinterpret_cast<char*>(to), count);
  rest.remove_prefix(count);
}

void append_bytes(png_structp png, png_bytep from, size_t count) {
  static_cast<std::string*>(png_get_io_ptr(png))->append(reinterpret_cast<char*>(from), count);
}

struct Decoder {
  png_structp png =
      png_create_read_struct(PNG_LIBPNG_VER_STRING, nullptr, fail_to_decode, ignore_warning);
  png_infop info = png_create_info_struct(png);
  ~Decoder() { png_destroy_read_struct(&png, &info, nullptr); }
};

struct Encoder {
  png_structp png =
      png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, fail_to_encode, ignore_warning);
  png_infop info = png_create_info_struct(png);
  ~Encoder() { png_destroy_write_struct(&png, &info); }
};

void choose_transforms(png_structp png, png_infop info, const ReadOptions& options) {
  if (png_get_color_type(png, info) == PNG_COLOR_TYPE_PALETTE || options.channels == 4) {
    png_set_expand(png);
  }
  png_set_expand_gray_1_2_4_to_8(png);
  if (options.dtype && size_of(*options.dtype) == 1) {
    png_set_scale_16(png);
  } else {
    png_set_swap(png);
  }
}

/// The eXIf chunk is the only one that the decoder keeps, from before or after the pixels.
int png_orientation(png_structp png, png_infop info) {
  png_unknown_chunkp chunks = nullptr;
  if (png_get_unknown_chunks(png, info, &chunks) == 0) return 0;
  return exif_orientation({reinterpret_cast<const char*>(chunks[0].data), chunks[0].size});
}

}  // namespace

Picture decode_png(std::string_view bytes, const ReadOptions& options) {
  const Decoder decoder;
  const auto [png, info] = std::pair(decoder.png, decoder.info);
  png_set_read_fn(png, &bytes, take_bytes);
  // Skips every chunk that is not needed for the pixels, such as compressed text and profiles.
  png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
  png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_ALWAYS,
                              reinterpret_cast<png_const_bytep>("eXIf"), 1);
  png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
  png_read_info(png, info);
  Picture picture{png_get_image_height(png, info), png_get_image_width(png, info)};
  if (std::max(picture.height, picture.width) > max_png_side) {
    throw input_error("the PNG has {} x {} pixels, and the limit is {} a side", picture.width,
                      picture.height, max_png_side);
  }
  choose_transforms(png, info, options);
  const int passes = png_set_interlace_handling(png);
  png_read_update_info(png, info);
  picture.channels = png_get_channels(png, info);
  picture.dtype = png_get_bit_depth(png, info) == 16 ? DType::uint16 : DType::uint8;
  picture.reserve();
  for (int pass = 0; pass < passes; ++pass) {
    for (size_t y = 0; y < picture.height; ++y) png_read_row(png, picture.row(y), nullptr);
  }
  png_read_end(png, info);
  return upright(std::move(picture), png_orientation(png, info));
}

std::string encode_png(const Picture& picture) {
  constexpr std::array colour_types{PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA,
                                    PNG_COLOR_TYPE_RGB, PNG_COLOR_TYPE_RGB_ALPHA};
  std::string bytes;
  const Encoder encoder;
  const auto [png, info] = std::pair(encoder.png, encoder.info);
  png_set_write_fn(png, &bytes, append_bytes, [](png_structp) {});
  png_set_IHDR(png, info, picture.width, picture.height,
               static_cast<int>(size_of(picture.dtype) * 8), colour_types[picture.channels - 1],
               PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
  // Several times as fast as trying every filter and searching for matches, and little larger.
  png_set_filter(png, PNG_FILTER_TYPE_BASE, PNG_FILTER_UP);
  png_set_compression_level(png, Z_BEST_SPEED);
  png_set_compression_strategy(png, Z_RLE);
  png_write_info(png, info);
  png_set_swap(png);
  for (size_t y = 0; y < picture.height; ++y) {
    png_write_row(png,
                  reinterpret_cast<png_const_bytep>(&picture.samples[y * picture.row_bytes()]));
  }
  png_write_end(png, nullptr);
  return bytes;
}

}  // namespace kerndock::formats
