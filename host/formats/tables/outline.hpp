#pragma once

#include "formats/formats.hpp"
#include "formats/tables/rows.hpp"

namespace kerndock::formats::tables {

/// Where a table's numbers are, as its first rows and the options tell.
struct Outline {
  char separator = ',';
  size_t first_line = 0;  // of the data
  size_t width = 0;       // the cells in a row, but for empty ones at the end of every row
  Row header;             // empty if there is none
  std::vector<size_t> picked;
  std::vector<size_t> spacers;  // columns that have no name, and must have no values either
  std::string doubt;            // a warning, if the first row could as well be a header

  /// Whether a row has the table's number of cells.
  bool fits(const Row& row) const { return row.size() >= width && row.width() <= width; }
};

Outline find_outline(const platform::InputFile& file, const ReadOptions& options,
                     char usual_separator);

}  // namespace kerndock::formats::tables
