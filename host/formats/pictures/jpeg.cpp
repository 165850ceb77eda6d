#include <algorithm>
#include <cstdio>  // jpeglib.h needs it first

#include <jpeglib.h>

#include <jerror.h>

#include "core/error.hpp"
#include "formats/pictures/picture.hpp"

namespace kerndock::formats {
namespace {

constexpr int quality = 95;

/// Each scan of a progressive picture passes over all of it. Encoders write about ten.
constexpr int max_scans = 500;

/// Slips of some cameras and encoders that leave the pixels right.
constexpr std::array<int, 4> harmless_warnings{JWRN_EXTRANEOUS_DATA, JWRN_JFIF_MAJOR,
                                               JWRN_ADOBE_XFORM, JWRN_NOT_SEQUENTIAL};

void fail(j_common_ptr codec) {
  if (codec->err->msg_code == JWRN_JPEG_EOF) throw input_error("the JPEG is truncated");
  std::array<char, JMSG_LENGTH_MAX> message{};
  codec->err->format_message(codec, message.data());
  throw input_error("cannot {} the JPEG: {}", codec->is_decompressor != 0 ? "decode" : "encode",
                    message.data());
}

/// Left alone, libjpeg warns of missing or damaged data and fills in grey.
void fail_on_warning(j_common_ptr codec, int level) {
  if (level < 0 && std::ranges::count(harmless_warnings, codec->err->msg_code) == 0) fail(codec);
}

void limit_scans(j_common_ptr codec) {
  if (reinterpret_cast<j_decompress_ptr>(codec)->input_scan_number > max_scans) {
    throw input_error("the JPEG has more than the limit of {} scans", max_scans);
  }
}

template <class State>
struct Codec {
  jpeg_error_mgr errors{};
  State state{};

  Codec() {
    state.err = jpeg_std_error(&errors);
    errors.error_exit = fail;
    errors.emit_message = fail_on_warning;
  }
  ~Codec() { jpeg_destroy(reinterpret_cast<j_common_ptr>(&state)); }
};

/// Appends what libjpeg writes to a string.
struct Destination : jpeg_destination_mgr {
  std::string bytes;

  Destination() : jpeg_destination_mgr{} {
    init_destination = [](j_compress_ptr state) { grow(state); };
    empty_output_buffer = grow;
    term_destination = [](j_compress_ptr) {};
  }

  static boolean grow(j_compress_ptr state) {
    auto& self = *static_cast<Destination*>(state->dest);
    const size_t used = self.bytes.size();
    self.free_in_buffer = std::max<size_t>(used, 4096);
    self.bytes.resize(used + self.free_in_buffer);
    self.next_output_byte = reinterpret_cast<JOCTET*>(&self.bytes[used]);
    return TRUE;
  }
};

int orientation_of(const jpeg_decompress_struct& state) {
  for (const auto* marker = state.marker_list; marker != nullptr; marker = marker->next) {
    const std::string_view segment(reinterpret_cast<const char*>(marker->data),
                                   marker->data_length);
    if (const int orientation = exif_orientation(segment)) return orientation;
  }
  return 0;
}

/// JPEG files hold the four inks inverted, as the light that each lets through.
Picture cmyk_to_rgb(Picture picture) {
  for (size_t offset = 0; offset < picture.samples.size(); offset += 4) {
    auto* pixel = reinterpret_cast<uint8_t*>(&picture.samples[offset]);
    for (int k = 0; k < 3; ++k) pixel[k] = (pixel[k] * pixel[3] + 127) / 255;
  }
  return with_channels(std::move(picture), 3);
}

}  // namespace

Picture decode_jpeg(std::string_view bytes, const ReadOptions&) {
  Codec<jpeg_decompress_struct> codec;
  jpeg_decompress_struct& state = codec.state;
  jpeg_create_decompress(&state);
  jpeg_progress_mgr progress{limit_scans};
  state.progress = &progress;
  jpeg_mem_src(&state, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
  jpeg_save_markers(&state, JPEG_APP0 + 1, 0xffff);
  jpeg_read_header(&state, TRUE);
  if (state.out_color_space == JCS_UNKNOWN) {
    throw input_error("the JPEG has {} components, and is neither grey, RGB nor CMYK",
                      state.num_components);
  }
  const int orientation = orientation_of(state);
  Picture picture{state.image_height, state.image_width, static_cast<size_t>(state.num_components)};
  picture.reserve();
  jpeg_start_decompress(&state);
  while (state.output_scanline < state.output_height) {
    JSAMPROW row = picture.row(state.output_scanline);
    jpeg_read_scanlines(&state, &row, 1);
  }
  jpeg_finish_decompress(&state);
  if (picture.channels == 4) picture = cmyk_to_rgb(std::move(picture));
  return upright(std::move(picture), orientation);
}

std::string encode_jpeg(const Picture& picture) {
  Destination destination;
  Codec<jpeg_compress_struct> codec;
  jpeg_compress_struct& state = codec.state;
  jpeg_create_compress(&state);
  state.dest = &destination;
  state.image_height = picture.height;
  state.image_width = picture.width;
  state.input_components = static_cast<int>(picture.channels);
  state.in_color_space = picture.channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
  jpeg_set_defaults(&state);
  jpeg_set_quality(&state, quality, TRUE);
  jpeg_start_compress(&state, TRUE);
  while (state.next_scanline < state.image_height) {
    const std::byte* samples = &picture.samples[state.next_scanline * picture.row_bytes()];
    auto* row = reinterpret_cast<JSAMPLE*>(const_cast<std::byte*>(samples));
    jpeg_write_scanlines(&state, &row, 1);
  }
  jpeg_finish_compress(&state);
  destination.bytes.resize(destination.bytes.size() - destination.free_in_buffer);
  return std::move(destination.bytes);
}

}  // namespace kerndock::formats
