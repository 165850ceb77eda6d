#pragma once

#include "formats/formats.hpp"
#include "formats/tables/rows.hpp"

namespace kerndock::formats::tables {

/// Where the numbers of a table are, as far as its first rows and the options tell.
struct Outline {
  char separator = ',';
  /// The line on which the data starts.
  size_t first_line = 0;
  /// The number of cells in a row, without those at the end that every row leaves empty.
  size_t width = 0;
  /// It is empty if the table has no header.
  Row header;
  /// The indexes of the columns to read, in the order of the result.
  std::vector<size_t> picked;
  /// The columns that have no name, and must therefore have no values either.
  std::vector<size_t> spacer_columns;
  /// A warning for the user, if the first row could as well be a header.
  std::string doubt;

  /// Whether a row has the table's number of cells.
  bool fits(const Row& row) const { return row.size() >= width && row.width() <= width; }
};

Outline find_outline(const platform::InputFile& file, const ReadOptions& options,
                     char usual_separator);

}  // namespace kerndock::formats::tables
