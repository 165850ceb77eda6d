#include "formats/partial_reads.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "core/error.hpp"
#include "core/text.hpp"
#include "formats/npy.hpp"
#include "formats/tables/rows.hpp"

namespace kerndock::formats {
namespace {

using Unread = std::optional<std::string>;

/// The characters that may stand between a table's cells, and around them.
constexpr std::string_view cell_punctuation = ",;\t|: \"'";

/// The lines of a table that hold something. Bare separators below the last of them do not count.
struct FilledLines {
  size_t count = 0;
  std::string first;
};

FilledLines filled_lines(const std::filesystem::path& path) {
  const platform::InputFile file(path);
  tables::LineReader lines(file);
  FilledLines filled;
  size_t seen = 0;
  while (const auto line = lines.next()) {
    if (line->find_first_not_of(' ') == line->npos) continue;
    ++seen;
    if (seen == 1) filled.first = *line;
    if (line->find_first_not_of(",;\t|: ") != line->npos) filled.count = seen;
  }
  return filled;
}

/// Whether the header that the arrays are written with has every name that `line` has.
bool is_rewritten_header(std::string_view line, std::span<const Array> arrays) {
  std::vector<std::string> names;
  for (const Array& array : arrays) {
    const WriteOptions& options = array.options;
    for (const std::string& name : options.columns) names.push_back(to_lower(name));
    if (!options.columns.empty() || arrays.size() == 1) continue;
    const int64_t width = array.type.shape.size() == 2 ? array.type.shape[1] : 1;
    for (int64_t column = 0; column < width; ++column) {
      names.push_back(to_lower(options.buffer) + (width == 1 ? "" : fmt::format("_{}", column)));
    }
  }
  std::ranges::sort(names, std::greater(), &std::string::size);
  std::string rest = to_lower(line);
  for (const std::string& name : names) {
    const size_t found = rest.find(name);
    if (found != rest.npos) rest.erase(found, name.size());
  }
  return !names.empty() && rest.find_first_not_of(cell_punctuation) == rest.npos;
}

/// Whether the reads take every column between them. Names and indexes are counted apart, since a
/// name and an index may mean one column.
bool takes_every_column(const std::filesystem::path& path, std::span<const ReadOptions> reads) {
  std::set<std::string> names;
  std::set<size_t> indexes;
  for (const ReadOptions& read : reads) {
    if (read.columns.empty()) return true;
    for (const Column& column : read.columns) {
      if (const auto* name = std::get_if<std::string>(&column)) {
        names.insert(to_lower(*name));
      } else {
        indexes.insert(std::get<size_t>(column));
      }
    }
  }
  ReadOptions all = reads[0];
  all.columns.clear();
  try {
    return std::cmp_greater_equal(std::max(names.size(), indexes.size()),
                                  open(path, all)->type().shape[1]);
  } catch (const Error&) {
    return false;  // another column holds text
  }
}

Unread unread_in_table(const std::filesystem::path& path, std::span<const ReadOptions> reads,
                       std::span<const Array> arrays) {
  const FilledLines lines = filled_lines(path);
  const bool writes_table = format_of(path, arrays[0].options.format).kind == Format::Kind::table;
  const size_t restored = writes_table && is_rewritten_header(lines.first, arrays) ? 1 : 0;
  std::vector<ReadOptions> of_every_row;
  size_t most_rows = 0;
  for (const ReadOptions& read : reads) {
    const auto rows = static_cast<size_t>(open(path, read)->type().shape[0]);
    most_rows = std::max(most_rows, rows);
    if (rows + restored >= lines.count) of_every_row.push_back(read);
  }
  if (of_every_row.empty()) {
    return fmt::format(
        "{} that the job does not read, such as a header, notes or other rows (a header is kept "
        "if the output's \"columns\" repeats it)",
        plural(lines.count - restored - most_rows, "line"));
  }
  if (!takes_every_column(path, of_every_row)) return "the columns that the job does not read";
  return std::nullopt;
}

size_t big_endian(std::string_view bytes) {
  size_t value = 0;
  for (const unsigned char byte : bytes) value = value << 8 | byte;
  return value;
}

/// What a picture's file holds besides its pixels.
struct PictureExtras {
  Unread notes;
  bool has_transparent_colour = false;
};

/// A chunk is its length, its type, its data and a checksum.
PictureExtras png_extras(std::string_view bytes) {
  PictureExtras extras;
  for (size_t next = 8; next + 8 <= bytes.size(); next += 12 + big_endian(bytes.substr(next, 4))) {
    const std::string_view type = bytes.substr(next + 4, 4);
    if (type == "tRNS") extras.has_transparent_colour = true;
    if (type == "acTL") return {"the other frames of its animation"};
    if (type == "eXIf") extras.notes = "its EXIF data";
    if (type == "iCCP") extras.notes = "its colour profile";
    if (type == "tEXt" || type == "zTXt" || type == "iTXt") extras.notes = "its text notes";
  }
  return extras;
}

/// A segment is the byte 0xff, a marker, and a length that counts itself and the data.
PictureExtras jpeg_extras(std::string_view bytes) {
  constexpr size_t start_of_scan = 0xda;
  constexpr size_t first_application = 0xe1;  // 0xe0 only tells how the pixels are coded
  constexpr size_t adobe = 0xee;              // and so does this one
  constexpr size_t comment = 0xfe;
  for (size_t next = 2; next + 4 <= bytes.size();) {
    const size_t marker = big_endian(bytes.substr(next + 1, 1));
    if (marker == start_of_scan) break;
    if (marker >= first_application && marker <= comment && marker != adobe) {
      return {"its EXIF data, colour profile or comments"};
    }
    const bool is_padding = marker == 0xff;
    next += is_padding ? 1 : 2 + big_endian(bytes.substr(next + 2, 2));
  }
  return {};
}

Unread unread_in_picture(const std::filesystem::path& path, const ReadOptions& read) {
  const std::string bytes = platform::read_file(path);
  const PictureExtras extras =
      bytes.starts_with("\x89PNG") ? png_extras(bytes) : jpeg_extras(bytes);
  if (extras.notes) return extras.notes;
  if (!read.channels && !extras.has_transparent_colour) return std::nullopt;
  const int64_t stored = open(path, {.format = read.format})->type().shape[2];
  const int64_t taken = read.channels.value_or(stored);
  if (stored >= 3 && taken < 3) return "its colours, which the job reads as grey";
  const bool has_alpha = stored % 2 == 0 || extras.has_transparent_colour;
  if (has_alpha && taken % 2 != 0) return "its transparency, which \"channels\": 4 would read";
  return std::nullopt;
}

/// NumPy can save several arrays, one after another, into one open file.
Unread unread_in_npy(const std::filesystem::path& path, const ReadOptions& read) {
  const SourcePtr bytes = bytes_of(platform::InputFile(path));
  const Layout layout = read_npy_layout(*bytes, read);
  const size_t end = layout.offset + layout.type.bytes();
  if (end >= bytes->type().size()) return std::nullopt;
  return fmt::format("the {} after its first array", format_bytes(bytes->type().size() - end));
}

}  // namespace

bool is_archive_update(const std::filesystem::path& path, std::span<const ReadOptions> reads,
                       const WriteOptions& written) {
  const Format& format = format_of(path, written.format);
  return format.kind == Format::Kind::archive &&
         std::ranges::any_of(reads, [&](const ReadOptions& read) {
           return &format_of(path, read.format) == &format;
         });
}

std::optional<std::string> unread_part(const std::filesystem::path& path,
                                       std::span<const ReadOptions> reads,
                                       std::span<const Array> arrays) {
  std::vector<ReadOptions> of_table;
  Unread unread;
  for (const ReadOptions& read : reads) {
    const Format& format = format_of(path, read.format);
    if (format.kind == Format::Kind::table) {
      of_table.push_back(read);
      continue;
    }
    if (format.kind == Format::Kind::archive) {
      unread = "the rest of the archive, since the output has another format";
    } else if (format.kind == Format::Kind::picture) {
      unread = unread_in_picture(path, read);
    } else {
      unread = &format == &npy_format ? unread_in_npy(path, read) : std::nullopt;
    }
    if (!unread) return std::nullopt;
  }
  return of_table.empty() ? unread : unread_in_table(path, of_table, arrays);
}

}  // namespace kerndock::formats
