#pragma once

#include <csv.h>

#include <cstdint>
#include <vector>

#include "formats/tables/lines.hpp"

namespace kerndock::formats::tables {

/// Cells without their quotes and the spaces around them.
class Row {
 public:
  size_t line = 0;
  bool is_aside = false;  // a comment, a Markdown fence, or a line that was to be skipped
  bool is_comment = false;
  bool is_bare = false;  // the line has separators and nothing else, not even quotes
  bool starts_with_quote = false;
  bool follows_blank = false;

  size_t size() const { return ends_.size(); }
  size_t bytes() const { return text_.size() + ends_.size(); }

  /// Empty past the last.
  std::string_view operator[](size_t index) const {
    if (index >= size()) return {};
    const size_t start = index == 0 ? 0 : ends_[index - 1];
    return {text_.data() + start, ends_[index] - start};
  }

  /// The size without the empty cells at the end.
  size_t width() const;

  size_t count_if(bool (*test)(std::string_view cell)) const;

  void add(std::string_view cell);
  void clear();

 private:
  std::string text_;
  std::vector<uint32_t> ends_;
};

/// Whether a line starts with "# ". A cell such as #ff0000 or #N/A starts no comment.
bool is_comment(std::string_view line);

/// The rows of a table that are not blank.
class Rows {
 public:
  Rows(const platform::InputFile& file, char separator, size_t skip);
  ~Rows() { csv_free(&parser_); }
  Rows(const Rows&) = delete;
  Rows& operator=(const Rows&) = delete;

  /// Valid until the next call; null at the end.
  const Row* next();

 private:
  void split(std::string_view line);
  void feed(std::string_view text);
  static void end_cell(void* text, size_t length, void* self);
  static void end_row(int letter, void* self);

  Lines lines_;
  char separator_;
  size_t skip_;
  csv_parser parser_{};
  std::string spaced_;
  Row row_;
  bool is_whole_ = false;
};

}  // namespace kerndock::formats::tables
