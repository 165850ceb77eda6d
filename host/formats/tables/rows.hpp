#pragma once

#include <csv.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/formats.hpp"
#include "platform/input_file.hpp"

// The lowest layer of the table reader, which cuts a file into lines, and lines into rows of cells.
namespace kerndock::formats::tables {

inline constexpr size_t max_row_bytes = size_t{64} << 20;

/// Reads the lines of a UTF-8 file a piece at a time, whether they end in LF, CR or both.
class LineReader {
 public:
  explicit LineReader(const platform::InputFile& file) : file_(file) {}

  /// Returns the next line without its line end. It is valid until the next call.
  std::optional<std::string_view> next();

  /// The number of the line that next() returned last, counted from 1.
  size_t number() const { return number_; }

 private:
  /// Returns false at the end of the file.
  bool read_more();

  const platform::InputFile& file_;
  uint64_t offset_ = 0;
  std::string buffer_;
  size_t start_ = 0;  // where the unread part of `buffer_` starts
  size_t number_ = 0;
  bool after_return_ = false;
};

/// The cells of one row, without their quotes and the spaces around them.
class Row {
 public:
  size_t line = 0;
  bool is_ignored = false;  // a comment, a Markdown fence, or a line that was to be skipped
  bool is_comment = false;
  bool has_only_separators = false;  // not even quotes
  bool starts_with_quote = false;
  bool follows_blank = false;

  size_t size() const { return ends_.size(); }
  size_t bytes() const { return text_.size() + ends_.size(); }

  /// A cell past the last one is empty.
  std::string_view operator[](size_t index) const {
    if (index >= size()) return {};
    const size_t start = index == 0 ? 0 : ends_[index - 1];
    return {text_.data() + start, ends_[index] - start};
  }

  /// The number of cells without the empty ones at the end. "1,2,," has the size 4 and the width 2.
  size_t width() const;

  size_t count_if(bool (*test)(std::string_view cell)) const;

  void add(std::string_view cell);
  void clear();

 private:
  std::string text_;
  std::vector<uint32_t> ends_;  // where each cell ends in `text_`
};

/// Whether a line starts with "# ". A cell such as #ff0000 or #N/A starts no comment.
bool is_comment(std::string_view line);

/// Reads the rows of a table, and passes over blank lines. A cell in quotes may span several lines.
class RowReader {
 public:
  RowReader(const platform::InputFile& file, char separator, size_t skip);
  ~RowReader() { csv_free(&parser_); }
  RowReader(const RowReader&) = delete;
  RowReader& operator=(const RowReader&) = delete;

  /// Returns the next row, which is valid until the next call, or null at the end.
  const Row* next();

 private:
  void split(std::string_view line);
  void feed(std::string_view text);
  static void end_cell(void* text, size_t length, void* self);
  static void end_row(int letter, void* self);

  LineReader lines_;
  char separator_;
  size_t skip_;
  csv_parser parser_{};
  std::string spaced_;
  Row row_;
  bool has_row_ended_ = false;
};

/// Returns the separator that the options give, or else the one that most of the first lines with
/// numbers have. A table of one column has none, and gets `usual`.
char find_separator(const platform::InputFile& file, const ReadOptions& options, char usual);

}  // namespace kerndock::formats::tables
