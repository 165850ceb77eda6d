#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/number.hpp"
#include "formats/formats.hpp"

// What the text of a single cell means.
namespace kerndock::formats::tables {

/// Reads a number with a decimal point or comma, or true or false. With `exact`, a whole number
/// keeps all its 64 bits. Without it, every number becomes a double.
std::optional<Number> parse_cell(std::string_view cell, bool exact = false);

inline bool is_number(std::string_view cell) { return parse_cell(cell).has_value(); }

/// True for a number, and also for a date, an amount of money or a percentage. No such cell can be
/// the name of a column.
bool resembles_number(std::string_view cell);

/// True for the cells that read as NaN: an empty one, as pandas writes it, and R's NA.
inline bool is_missing(std::string_view cell) { return cell.empty() || cell == "NA"; }

/// True for the cells of is_missing(), and also for "n/a", "#DIV/0!" and the like, which are
/// refused as data.
bool marks_missing(std::string_view cell);

/// True for a cell that could be a name or a label.
inline bool is_word(std::string_view cell) {
  return !marks_missing(cell) && !resembles_number(cell);
}

/// True for the labels that spreadsheets give a row of sums.
bool is_total(std::string_view cell);

/// Says why a cell is no number and what to do, if the cell itself shows that.
std::optional<std::string> explain_cell(std::string_view cell);

/// Holds a table's numbers to one decimal mark, so that 1.234 is never taken for 1,234.
class DecimalMark {
 public:
  DecimalMark(std::optional<char> given, char separator);

  /// Takes note of the mark in `cell`, which must be a number. A second kind of mark is an error.
  void note(std::string_view cell, size_t line);

  /// Refuses a table in which every mark could as well separate thousands.
  void finish() const;

 private:
  char separator_;
  char mark_;  // zero until one is seen
  bool is_certain_;
  std::string first_;  // empty if the mark was given
  size_t first_line_ = 0;
};

}  // namespace kerndock::formats::tables
