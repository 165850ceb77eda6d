#include "formats/tables/first_row.hpp"

#include <algorithm>

#include "formats/tables/cells.hpp"

namespace kerndock::formats::tables {
namespace {

bool has_number(const Row& row) { return row.count_if(resembles_number) > 0; }

bool starts_with_number(const Row& row) {
  size_t first = 0;
  while (first < row.size() && marks_missing(row[first])) ++first;
  return is_number(row[first]);
}

/// Such as "Samples,400" above a table, or "Oslo,4.5" in one.
bool is_labelled(const Row& row) { return has_number(row) && !starts_with_number(row); }

/// Whether a labelled row is a note on `data`, with the rows `between` standing between them.
bool is_note(const Row& row, std::span<const Row> between, const Row& data, char separator) {
  for (const Row& header : between) {
    if (!names_numbers_of(header, data) || !names_numbers_of(header, row)) continue;
    if (starts_with_number(data) || row.width() < header.width()) return true;
  }
  if (row.width() <= data.size()) return row.width() < data.width() && starts_with_number(data);
  // A wider row with a number in one of the table's columns is a row with a cell too many, unless
  // it is a sentence that the spaces have split.
  if (separator == ' ') return row.count_if(resembles_number) < data.width();
  for (size_t column = 0; column < data.width(); ++column) {
    if (is_number(row[column])) return false;
  }
  return true;
}

}  // namespace

bool is_text(const Row& row) { return !has_number(row) && row.count_if(is_word) > 0; }

bool names_numbers_of(const Row& row, const Row& data) {
  for (size_t column = 1; column < row.size(); ++column) {
    if (is_number(data[column]) && marks_missing(row[column])) return false;
  }
  return is_text(row);
}

size_t find_first_numbers(std::span<const Row> rows, char separator) {
  auto first = std::ranges::find_if(rows, has_number);
  while (first != rows.end() && is_labelled(*first)) {
    const auto after = std::find_if(
        first, rows.end(), [](const Row& row) { return row.width() > 0 && !is_labelled(row); });
    const auto data = std::find_if(after, rows.end(), has_number);
    const bool are_several = std::count_if(first, after, has_number) > 1;
    const auto may_be_data = [&](const Row& row) {
      return row.width() > 0 && ((are_several && row.count_if(resembles_number) > 1) ||
                                 !is_note(row, {after, data}, *data, separator));
    };
    if (data == rows.end() || std::any_of(first, after, may_be_data)) break;
    first = data;
  }
  return first - rows.begin();
}

}  // namespace kerndock::formats::tables
