#pragma once

#include <string_view>

#include "formats/formats.hpp"
#include "platform/input_file.hpp"

namespace kerndock::formats {

/// One row of the table of formats. Its errors leave naming the file to the caller.
struct Format {
  enum class Kind { array, picture, archive, table };

  std::string_view name;
  std::string_view aliases;  // separated by commas; they and the name are also its extensions
  Kind kind;

  /// The array need not have the dtype that the options ask for.
  SourcePtr (*open)(platform::InputFile file, const ReadOptions& options);

  std::optional<size_t> (*check)(const TensorType& type, const WriteOptions& options);

  /// Called only for a type that check() has let through. Null if there is a write_all().
  void (*write)(platform::OutputFile& file, const Source& source, const WriteOptions& options,
                platform::ThreadPool& pool);

  /// What precedes the elements, if the file holds them just as memory does.
  std::optional<std::string> (*plain_header)(const TensorType& type,
                                             const WriteOptions& options) = nullptr;

  /// An archive has this in place of open().
  Archive (*list)(platform::InputFile file) = nullptr;

  /// For a format that holds several arrays; it is given one or more.
  void (*check_all)(std::span<const Array> arrays) = nullptr;
  void (*write_all)(platform::OutputFile& file, std::span<const Array> arrays,
                    platform::ThreadPool& pool) = nullptr;
};

/// The format that is `asked` for, or else the one that the path's extension names.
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
