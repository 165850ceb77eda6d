#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/number.hpp"
#include "formats/formats.hpp"

namespace kerndock::formats::tables {

/// A number with a decimal point or comma, or true or false. With `exact`, a whole number keeps all
/// its 64 bits; without, every number is a double.
std::optional<Number> parse_cell(std::string_view cell, bool exact = false);

inline bool is_number(std::string_view cell) { return parse_cell(cell).has_value(); }

/// Also true for a date, an amount of money or a percentage: nothing that names a column.
bool resembles_number(std::string_view cell);

/// True for the cells that read as NaN: an empty one, as pandas writes it, and R's NA.
inline bool is_missing(std::string_view cell) { return cell.empty() || cell == "NA"; }

/// Also true for "n/a", "#DIV/0!" and the like, which are errors.
bool marks_missing(std::string_view cell);

/// True for a cell that could be a name or a label.
inline bool is_word(std::string_view cell) {
  return !marks_missing(cell) && !resembles_number(cell);
}

/// True for the labels that spreadsheets give a row of sums.
bool is_total(std::string_view cell);

/// Why a cell is no number, and what to do, where the cell itself shows that.
std::optional<std::string> explain_cell(std::string_view cell);

/// Holds a table's numbers to one decimal mark, so that 1.234 is never taken for 1,234.
class DecimalMark {
 public:
  DecimalMark(std::optional<char> given, char separator);

  /// `cell` is a number.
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
