#include "formats/tables/numbered_header.hpp"

#include <algorithm>
#include <string>

#include "core/error.hpp"
#include "formats/tables/cells.hpp"

namespace kerndock::formats::tables {
namespace {

enum class Spelling { not_whole, plain, with_zeros };

/// Tells 2 from 2.0, and both from 2.5.
Spelling spelling_of(std::string_view cell) {
  if (cell.starts_with('-')) cell.remove_prefix(1);
  const auto is_digit = [](char letter) { return letter >= '0' && letter <= '9'; };
  const size_t length = std::ranges::find_if_not(cell, is_digit) - cell.begin();
  if (length == 0) return Spelling::not_whole;
  if (length == cell.size()) return Spelling::plain;
  const bool has_mark = cell[length] == '.' || cell[length] == ',';
  return has_mark && cell.find_last_not_of('0') == length && cell.ends_with('0')
             ? Spelling::with_zeros
             : Spelling::not_whole;
}

/// Whether the rows below `first` show that it is a header. The first whole number in a column
/// speaks for that column.
bool is_header_of_rows_below(const Row& first, std::vector<size_t> columns,
                             const platform::InputFile& file, char separator) try {
  Rows rows(file, separator, first.line);
  bool has_corner = first[0].empty();
  while (const Row* row = columns.empty() ? nullptr : rows.next()) {
    if (row->is_aside) continue;
    const std::string_view label = (*row)[0];
    if (has_corner && !marks_missing(label) &&
        (spelling_of(label) == Spelling::plain || !is_number(label))) {
      return true;
    }
    has_corner = false;
    bool has_zeros = false;
    std::erase_if(columns, [&](size_t column) {
      const Spelling spelling = spelling_of((*row)[column]);
      has_zeros = has_zeros || spelling == Spelling::with_zeros;
      return spelling == Spelling::plain;
    });
    if (has_zeros) return true;
  }
  return false;
} catch (const Error&) {
  return false;  // The reader reports the damage, if it reads that far.
}

}  // namespace

FirstRow judge_first_row(const Row& first, const platform::InputFile& file, char separator) {
  std::vector<size_t> columns;
  for (size_t column = is_number(first[0]) ? 0 : 1; column < first.width(); ++column) {
    if (first[column] != std::to_string(columns.size())) return FirstRow::data;
    columns.push_back(column);
  }
  if (is_header_of_rows_below(first, columns, file, separator)) return FirstRow::header;
  return columns.size() > 1 ? FirstRow::either : FirstRow::data;
}

}  // namespace kerndock::formats::tables
