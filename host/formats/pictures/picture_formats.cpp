#include <algorithm>
#include <cmath>

#include "core/error.hpp"
#include "formats/dense.hpp"
#include "formats/pictures/picture.hpp"

namespace kerndock::formats {
namespace {

using namespace std::string_view_literals;

/// The bytes by which a kind of picture is recognised.
struct Signature {
  std::string_view name;
  size_t offset;
  std::string_view bytes;
  Picture (*decode)(std::string_view bytes, const ReadOptions& options);  // null if we have none
};

/// Pictures are often saved under the wrong extension, so their first bytes decide.
constexpr auto signatures = std::to_array<Signature>({
    {"PNG", 0, "\x89PNG", decode_png},
    {"JPEG", 0, "\xff\xd8", decode_jpeg},
    {"WebP", 8, "WEBP"},
    {"HEIC or AVIF", 4, "ftyp"},
    {"GIF", 0, "GIF8"},
    {"TIFF", 0, "II*\0"sv},
    {"TIFF", 0, "MM\0*"sv},
    {"BMP", 0, "BM"},
});

Picture decode(const platform::InputFile& file, const ReadOptions& options) {
  const auto first_bytes = [&](uint64_t count) {
    std::string bytes(std::min(count, file.size()), '\0');
    file.read(0, std::as_writable_bytes(std::span(bytes)));
    return bytes;
  };
  const std::string start = first_bytes(16);
  if (start.empty()) throw input_error("the file is empty");
  for (const Signature& signature : signatures) {
    if (start.find(signature.bytes, signature.offset) != signature.offset) continue;
    if (signature.decode != nullptr) return signature.decode(first_bytes(file.size()), options);
    throw input_error("it is a {} picture; convert it to PNG or JPEG", signature.name);
  }
  throw input_error("it is neither a PNG nor a JPEG picture");
}

SourcePtr open_picture(platform::InputFile file, const ReadOptions& options) try {
  if (options.channels && options.channels != 1 && options.channels != 3 && options.channels != 4) {
    throw input_error("\"channels\" must be 1, 3 or 4, not {}", *options.channels);
  }
  Picture picture = decode(file, options);
  if (options.channels) picture = with_channels(std::move(picture), *options.channels);
  const Shape shape{static_cast<int64_t>(picture.height), static_cast<int64_t>(picture.width),
                    static_cast<int64_t>(picture.channels)};
  return memory_source({picture.dtype, shape}, std::move(picture.samples));
} catch (const std::bad_alloc&) {
  throw input_error("there is not enough memory to decode the picture");
}

int64_t channels_of(const TensorType& type) { return type.shape.size() == 3 ? type.shape[2] : 1; }

void check_picture(const TensorType& type, const WriteOptions& options, int64_t max_side) {
  const Shape& shape = type.shape;
  if (shape.size() < 2 || shape.size() > 3 || channels_of(type) > 4 || type.size() == 0) {
    throw input_error(
        "a picture is shaped [height, width] or [height, width, 1 to 4 channels], "
        "and is not empty, but this is {}",
        to_string(type));
  }
  if (std::max(shape[0], shape[1]) > max_side) {
    throw input_error("{} is past this format's limit of {} pixels a side", to_string(type),
                      max_side);
  }
  if (is_complex(type.dtype))
    throw input_error("a picture cannot show complex numbers; write a .npy file");
  if (options.range) {
    const auto [black, white] = *options.range;
    if (black != white && std::isfinite(white - black)) return;
    throw input_error("\"range\" needs two different finite numbers, not [{}, {}]", black, white);
  }
  if (!is_exact(type.dtype)) {
    throw input_error(
        "a picture of {} needs a \"range\": the values of black and white, such as "
        "[0, 1] or [0, 255]",
        name_of(type.dtype));
  }
}

/// Reads elements as 8-bit samples, with `range` going from black to white. NaN becomes black.
void read_scaled(const Source& source, std::array<double, 2> range, size_t first, size_t count,
                 std::byte* to) {
  const auto values = std::make_unique_for_overwrite<double[]>(count);
  viewed_as(source, DType::float64)->read(first, count, values.get());
  for (size_t k = 0; k < count; ++k) {
    const double level = (values[k] - range[0]) / (range[1] - range[0]) * 255;
    to[k] = static_cast<std::byte>(std::lrint(level > 0 ? std::min(level, 255.0) : 0));
  }
}

Picture picture_of(const Source& source, const WriteOptions& options, DType dtype,
                   platform::ThreadPool& pool) {
  const TensorType& type = source.type();
  Picture picture{static_cast<size_t>(type.shape[0]), static_cast<size_t>(type.shape[1]),
                  static_cast<size_t>(channels_of(type)), dtype};
  picture.samples.resize(type.size() * size_of(dtype));
  const bool scaled = options.range || type.dtype == DType::boolean;
  pool.for_ranges(type.size(), piece_bytes / size_of(type.dtype), [&](size_t first, size_t count) {
    std::byte* to = &picture.samples[first * size_of(dtype)];
    if (scaled)
      return read_scaled(source, options.range.value_or(std::array{0.0, 1.0}), first, count, to);
    try {
      viewed_as(source, dtype)->read(first, count, to);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::input || dtype == type.dtype) throw;
      throw input_error(
          "{}; give the picture a \"range\"{}", error.what(),
          type.dtype == DType::uint16 ? ", which is [0, 65535] for a 16-bit picture" : "");
    }
  });
  return picture;
}

std::optional<size_t> check_png(const TensorType& type, const WriteOptions& options) {
  check_picture(type, options, max_png_side);
  return std::nullopt;
}

std::optional<size_t> check_jpeg(const TensorType& type, const WriteOptions& options) {
  check_picture(type, options, max_jpeg_side);
  if (channels_of(type) % 2 == 0) {
    throw input_error("JPEG has no alpha, so it cannot hold {} channels; write a .png file",
                      channels_of(type));
  }
  return std::nullopt;
}

void write_png(platform::OutputFile& file, const Source& source, const WriteOptions& options,
               platform::ThreadPool& pool) {
  const bool deep = source.type().dtype == DType::uint16 && !options.range;
  file.write(at(file.path().string(), [&] {
    return encode_png(picture_of(source, options, deep ? DType::uint16 : DType::uint8, pool));
  }));
}

void write_jpeg(platform::OutputFile& file, const Source& source, const WriteOptions& options,
                platform::ThreadPool& pool) {
  file.write(at(file.path().string(),
                [&] { return encode_jpeg(picture_of(source, options, DType::uint8, pool)); }));
}

}  // namespace

constexpr Format png_format{"png", "", Format::Kind::picture, open_picture, check_png, write_png};
constexpr Format jpeg_format{"jpeg",       "jpg",      Format::Kind::picture,
                             open_picture, check_jpeg, write_jpeg};

}  // namespace kerndock::formats
