#include "formats/tables/header.hpp"

#include <algorithm>
#include <string>

#include "core/error.hpp"
#include "core/text.hpp"
#include "formats/tables/cells.hpp"

namespace kerndock::formats::tables {
namespace {

bool has_number(const Row& row) { return row.count_if(resembles_number) > 0; }

bool starts_with_number(const Row& row) {
  size_t first = 0;
  while (first < row.size() && marks_missing(row[first])) ++first;
  return is_number(row[first]);
}

/// Whether a row has a label before its numbers, as "Samples,400" has above a table, and "Oslo,4.5"
/// within one.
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

/// Lowers a name, and drops the apostrophe that keeps it text or the # that makes its line a
/// comment.
std::string loose_name(std::string_view name) {
  return to_lower(name.substr(std::min(name.find_first_not_of("'# "), name.size())));
}

/// Finds the columns with exactly this name, or else those whose loose name is the same.
std::vector<size_t> columns_named(const Row& header, const std::string& name) {
  std::vector<size_t> exact;
  std::vector<size_t> loose;
  const std::string wanted = loose_name(name);
  for (size_t index = 0; index < header.size(); ++index) {
    if (header[index] == name) exact.push_back(index);
    if (!wanted.empty() && loose_name(header[index]) == wanted) loose.push_back(index);
  }
  return exact.empty() ? loose : exact;
}

/// Returns the first name among `columns` that the row lacks, or null.
const std::string* first_missing_name(const Row& row, const std::vector<Column>& columns) {
  for (const Column& column : columns) {
    const auto* name = std::get_if<std::string>(&column);
    if (name != nullptr && columns_named(row, *name).empty()) return name;
  }
  return nullptr;
}

enum class Spelling { not_whole, plain, with_zeros };

/// Tells 2 from 2.0, and both from 2.5.
Spelling spelling_of(std::string_view cell) {
  if (cell.starts_with('-')) cell.remove_prefix(1);
  const auto is_digit = [](char letter) { return letter >= '0' && letter <= '9'; };
  const size_t length = std::ranges::find_if_not(cell, is_digit) - cell.begin();
  if (length == 0) return Spelling::not_whole;
  if (length == cell.size()) return Spelling::plain;
  const bool has_mark = cell[length] == '.' || cell[length] == ',';
  const bool has_only_zeros = cell.find_last_not_of('0') == length && cell.ends_with('0');
  return has_mark && has_only_zeros ? Spelling::with_zeros : Spelling::not_whole;
}

/// Whether the rows below `first` show that it is a header. The first whole number in a column
/// speaks for that column.
bool is_header_of_rows_below(const Row& first, std::vector<size_t> columns,
                             const platform::InputFile& file, char separator) try {
  RowReader rows(file, separator, first.line);
  bool has_corner = first[0].empty();
  while (!columns.empty()) {
    const Row* row = rows.next();
    if (row == nullptr) break;
    if (row->is_ignored) continue;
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

bool is_text(const Row& row) { return !has_number(row) && row.count_if(is_word) > 0; }

bool names_numbers_of(const Row& row, const Row& data) {
  for (size_t column = 1; column < row.size(); ++column) {
    if (is_number(data[column]) && marks_missing(row[column])) return false;
  }
  return is_text(row);
}

size_t find_first_numbers(std::span<const Row> rows, char separator) {
  auto first = std::ranges::find_if(rows, has_number);
  // Each round passes over one run of labelled rows, if all of them are notes on the next numbers.
  while (first != rows.end() && is_labelled(*first)) {
    const auto after = std::find_if(
        first, rows.end(), [](const Row& row) { return row.width() > 0 && !is_labelled(row); });
    const auto data = std::find_if(after, rows.end(), has_number);
    const bool are_several = std::count_if(first, after, has_number) > 1;
    const auto may_be_data = [&](const Row& row) {
      if (row.width() == 0) return false;
      if (are_several && row.count_if(resembles_number) > 1) return true;
      return !is_note(row, {after, data}, *data, separator);
    };
    if (data == rows.end() || std::any_of(first, after, may_be_data)) break;
    first = data;
  }
  return first - rows.begin();
}

const Row& find_named_header(std::span<const Row* const> rows, const std::vector<Column>& columns) {
  const Row* likeliest = nullptr;
  for (size_t index = rows.size(); index-- > 0;) {
    const Row* row = rows[index];
    if (first_missing_name(*row, columns) == nullptr) return *row;
    if (!is_text(*row)) continue;
    // The error lists the names of the last row of text, unless that is one cell below a wider row.
    const bool is_likelier =
        likeliest == nullptr || (likeliest->width() == 1 && row->width() > 1 && !row->is_ignored);
    if (is_likelier) likeliest = row;
  }
  if (likeliest == nullptr) {
    throw input_error("it has no header, so \"columns\" must be indexes, from 0");
  }
  std::vector<std::string> names;
  names.reserve(likeliest->width());
  for (size_t index = 0; index < likeliest->width(); ++index) {
    names.emplace_back((*likeliest)[index]);
  }
  throw input_error("line {}: {}", likeliest->line,
                    unknown_name("column", *first_missing_name(*likeliest, columns), names));
}

size_t index_of(const Row& header, const std::string& name) {
  const std::vector<size_t> found = columns_named(header, name);
  if (found.size() == 1) return found[0];
  throw input_error("line {}: {} columns are named \"{}\"; pick one by its index, such as {}",
                    header.line, found.size(), name, found.at(0));
}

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
