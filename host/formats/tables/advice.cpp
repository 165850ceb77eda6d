#include "formats/tables/advice.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "formats/tables/cells.hpp"
#include "formats/tables/first_row.hpp"

namespace kerndock::formats::tables {
namespace {

constexpr size_t most_rows_ahead = 1000;

bool is_readable(const Row& row, const Outline& outline) {
  return outline.fits(row) && std::ranges::all_of(outline.picked, [&](size_t column) {
           return is_missing(row[column]) || is_number(row[column]);
         });
}

/// A row that cannot be read, and the row of numbers with which the table goes on below it.
struct Restart {
  Row text;
  Row numbers;

  bool is_labelled() const { return is_word(numbers[0]); }

  /// One word among numbers is more likely a mistake than a header.
  bool is_header() const {
    return names_numbers_of(text, numbers) && numbers.count_if(is_number) > 1;
  }
};

/// Looks down from the failed row, past any settings such as "Gain,10".
std::optional<Restart> find_restart(const Row& failed, const Outline& outline,
                                    const platform::InputFile& file) {
  std::optional<Restart> found;
  std::optional<Row> text;
  Rows rows(file, outline.separator, failed.line - 1);
  try {
    for (size_t count = 0; count < most_rows_ahead;) {
      const Row* row = rows.next();
      if (row == nullptr) break;
      if (row->is_aside || row->width() == 0) continue;
      ++count;
      if (!is_readable(*row, outline)) {
        text = *row;
      } else if (text && !is_text(*row)) {
        Restart restart{*std::exchange(text, std::nullopt), *row};
        if (!found || !restart.is_labelled() || restart.is_header()) found = std::move(restart);
        if (!found->is_labelled()) break;
      }
    }
  } catch (const Error&) {
    return found;  // The user is told of the first fault only.
  }
  return found;
}

bool repeats_header(const Row& row, const Row& header) {
  for (size_t column = 0; column < row.size(); ++column) {
    if (row[column] != header[column]) return false;
  }
  return true;
}

std::string advise_skip(size_t line) {
  return fmt::format("\nIf the table's numbers start below line {0}, give \"skip\": {0}", line);
}

}  // namespace

std::string advise_on(const Row& failed, const RowsAbove& above, const Outline& outline,
                      const platform::InputFile& file) {
  const bool has_no_number = failed.count_if(resembles_number) == 0;
  if (is_readable(failed, outline) || !(has_no_number || is_word(failed[0]))) return {};
  const std::optional<Restart> restart = find_restart(failed, outline, file);
  if (above.count == 0) {
    // A label with missing values fails as the labelled rows below it will.
    const bool is_only_label = is_word(failed[0]) && failed.count_if(is_word) == 1;
    if (!restart && is_only_label && outline.width > 1 && outline.fits(failed)) return {};
    const Row& last = restart ? restart->text : failed;
    const bool is_note =
        restart && is_word(last[0]) && (outline.header.size() == 0 || !outline.fits(last));
    if (is_text(last) || is_note) return advise_skip(last.line);
    return has_no_number ? advise_skip(failed.line) : "";
  }
  const std::string rows =
      fmt::format("\nIf the table ends above this line, give \"rows\": {}", above.count);
  const bool is_like_the_rest = above.are_labelled && outline.fits(failed) && !has_no_number;
  if (!restart) return is_like_the_rest && !above.end_in_gap ? "" : rows;
  // Settings and footnotes have labels. Where only one side has them, the other is the table.
  if (above.are_labelled != restart->is_labelled()) {
    return above.are_labelled ? advise_skip(restart->text.line) : rows;
  }
  if (!above.end_in_gap && repeats_header(failed, outline.header)) {
    return "\nThis line repeats the header; remove it";
  }
  return above.end_in_gap || restart->is_header() ? advise_skip(restart->text.line) + rows : "";
}

}  // namespace kerndock::formats::tables
