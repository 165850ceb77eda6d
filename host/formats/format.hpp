#pragma once

#include <string_view>

#include "formats/formats.hpp"
#include "platform/input_file.hpp"

namespace kerndock::formats {

/// A file format, as one row of the table in formats.cpp. The errors of its functions do not name
/// the file, since the caller adds that.
struct Format {
  enum class Kind { array, picture, archive, table };

  std::string_view name;
  std::string_view aliases;  // separated by commas; they and the name are also its extensions
  Kind kind;

  /// Opens the file's array. The caller converts it to the dtype that the options ask for.
  SourcePtr (*open)(platform::InputFile file, const ReadOptions& options);

  /// Refuses an array that the format cannot hold. Returns the file's size, if the type settles it.
  std::optional<size_t> (*check)(const TensorType& type, const WriteOptions& options);

  /// Writes an array that check() has let through. It is null if there is a write_all().
  void (*write)(platform::OutputFile& file, const Source& source, const WriteOptions& options,
                platform::ThreadPool& pool);

  /// Returns the bytes that precede the elements, if the file holds those just as memory does.
  std::optional<std::string> (*plain_header)(const TensorType& type,
                                             const WriteOptions& options) = nullptr;

  /// Reads the directory of an archive, which has this in place of open().
  Archive (*list)(platform::InputFile file) = nullptr;

  /// A format that holds several arrays has these two. They are given one array or more.
  void (*check_all)(std::span<const Array> arrays) = nullptr;
  void (*write_all)(platform::OutputFile& file, std::span<const Array> arrays,
                    platform::ThreadPool& pool) = nullptr;
};

/// Returns the format that is `asked` for, or else the one that the path's extension names.
const Format& format_of(const std::filesystem::path& path, const std::optional<std::string>& asked);

extern const Format npy_format;
extern const Format npz_format;
extern const Format safetensors_format;
extern const Format csv_format;
extern const Format tsv_format;
extern const Format txt_format;
extern const Format raw_format;
extern const Format png_format;
extern const Format jpeg_format;

}  // namespace kerndock::formats
