#include "formats/formats.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"
#include "formats/format.hpp"

namespace kerndock::formats {
namespace {

using Kind = Format::Kind;

constexpr std::array all_formats{&npy_format, &npz_format, &safetensors_format,
                                 &csv_format, &tsv_format, &txt_format,
                                 &raw_format, &png_format, &jpeg_format};

/// Refuses the options of other kinds of format.
class KeyCheck {
 public:
  explicit KeyCheck(const Format& format) : format_(format) {}

  void operator()(const ReadOptions& options) const {
    only(Kind::picture, "channels", options.channels.has_value());
    only(Kind::table, "skip", options.skip.has_value());
    only(Kind::table, "rows", options.rows.has_value());
    shared(options);
  }

  void operator()(const WriteOptions& options) const {
    only(Kind::picture, "range", options.range.has_value());
    if (options.compress && &format_ != &npz_format) refuse("compress", ".npz files");
    shared(options);
  }

 private:
  void shared(const auto& options) const {
    only(Kind::archive, "key", options.key.has_value());
    only(Kind::table, "columns", !options.columns.empty());
    only(Kind::table, "separator", options.dialect.separator.has_value());
    only(Kind::table, "decimal", options.dialect.decimal.has_value());
  }

  void only(Kind kind, std::string_view key, bool is_given) const {
    if (!is_given || format_.kind == kind) return;
    refuse(key, kind == Kind::picture ? "pictures"
                : kind == Kind::table ? "tables"
                                      : ".npz and .safetensors files");
  }

  [[noreturn]] void refuse(std::string_view key, std::string_view files) const {
    throw input_error("\"{}\" is for {}, not for {} files", key, files, format_.name);
  }

  const Format& format_;
};

}  // namespace

const Format& format_of(const std::filesystem::path& path,
                        const std::optional<std::string>& asked) {
  std::string wanted = to_lower(asked.value_or(path.extension().string()));
  if (wanted.starts_with('.')) wanted.erase(0, 1);
  std::vector<std::string> known;
  for (const Format* format : all_formats) {
    known.emplace_back(format->name);
    if (!format->aliases.empty())
      std::ranges::copy(split(format->aliases, ','), std::back_inserter(known));
    if (std::ranges::count(known, wanted) > 0) return *format;
  }
  if (asked) throw input_error("{}", unknown_name("format", *asked, known));
  throw input_error("{}; use one of .{}, or name one of them under \"format\"",
                    wanted.empty() ? "the name has no extension"
                                   : fmt::format("the extension .{} is not known", wanted),
                    join(known, ", ."));
}

SourcePtr open(const std::filesystem::path& path, const ReadOptions& options, Archives* archives) {
  platform::InputFile file(path);
  return at(path.string(), [&] {
    const Format& format = format_of(path, options.format);
    KeyCheck{format}(options);
    SourcePtr source;
    if (format.list != nullptr) {
      Archive unshared;
      Archive& archive = archives != nullptr ? (*archives)[{path, format.name}] : unshared;
      if (!archive) archive = format.list(std::move(file));
      source = archive(options);
    } else {
      source = format.open(std::move(file), options);
    }
    TensorType type{options.dtype.value_or(source->type().dtype), source->type().shape};
    validate(type);
    return recast(std::move(source), std::move(type));
  });
}

std::optional<size_t> check_writable(const std::filesystem::path& path, const TensorType& type,
                                     const WriteOptions& options) {
  return at(path.string(), [&] {
    const Format& format = format_of(path, options.format);
    KeyCheck{format}(options);
    if (format.check_all != nullptr) format.check_all(std::array{Array{type, options}});
    return format.check(type, options);
  });
}

void check_shared(const std::filesystem::path& path, std::span<const Array> arrays) {
  if (arrays.size() < 2) return;
  const Format& format = format_of(path, arrays[0].options.format);
  for (const Array& array : arrays.subspan(1)) {
    if (format.check_all != nullptr && &format_of(path, array.options.format) == &format) continue;
    throw input_error(
        "{} is also the file of \"{}\"; give each output its own, or one format that holds several "
        "arrays: npz, safetensors or a table",
        path.string(), arrays[0].options.buffer);
  }
  at(path.string(), [&] { format.check_all(arrays); });
}

std::optional<std::string> plain_header(const std::filesystem::path& path, const TensorType& type,
                                        const WriteOptions& options) {
  const Format& format = format_of(path, options.format);
  if (format.plain_header == nullptr || options.shares_file || options.updates_archive) {
    return std::nullopt;
  }
  return format.plain_header(type, options);
}

std::byte* map_elements(platform::OutputFile& file, const TensorType& type,
                        const WriteOptions& options) {
  const auto header = plain_header(file.path(), type, options);
  if (!header || type.bytes() == 0) return nullptr;
  return std::ranges::copy(std::as_bytes(std::span(*header)),
                           file.map(header->size() + type.bytes()).data())
      .out;
}

void write(platform::OutputFile& file, std::span<const Array> arrays, platform::ThreadPool& pool) {
  for (const Array& array : arrays) check_writable(file.path(), array.type, array.options);
  check_shared(file.path(), arrays);
  const Format& format = format_of(file.path(), arrays[0].options.format);
  if (format.write_all != nullptr) return format.write_all(file, arrays, pool);
  format.write(file, *arrays[0].source, arrays[0].options, pool);
}

}  // namespace kerndock::formats
