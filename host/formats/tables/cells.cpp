#include "formats/tables/cells.hpp"

#include <algorithm>
#include <cmath>

#include "core/error.hpp"
#include "core/parse_all.hpp"
#include "core/text.hpp"
#include "formats/utf8.hpp"

namespace kerndock::formats::tables {
namespace {

constexpr std::string_view digits = "0123456789";
constexpr std::string_view minus_sign = "\xe2\x88\x92";

/// Reads a number as C++ spells it. One that is out of a double's range becomes zero or infinity.
std::optional<Number> parse_plain(std::string_view text, bool exact) {
  bool overflows = false;
  if (exact) {
    if (uint64_t large = 0; parse_all(text, large) == std::errc{}) return unsigned_number(large);
    int64_t whole = 0;
    const std::errc error = parse_all(text, whole);
    if (error == std::errc{}) return whole;
    overflows = error == std::errc::result_out_of_range;
  }
  double value = 0;
  const std::errc error = parse_all(text, value);
  // An integer just below the range of int64 must not round into that range.
  if (error == std::errc{}) return overflows ? std::nextafter(value, 2 * value) : value;
  if (error != std::errc::result_out_of_range) return std::nullopt;
  const size_t exponent = text.find_first_of("eE");
  const bool is_tiny = exponent != text.npos ? text[exponent + 1] == '-'
                                             : text.find_first_of("123456789") > text.find('.');
  return std::copysign(is_tiny ? 0.0 : HUGE_VAL, text.starts_with('-') ? -1.0 : 1.0);
}

/// Whether the mark at the index `mark` could separate thousands. It could in 12,345, but not in
/// 0,345 or 12,34.
bool could_be_thousands(std::string_view number, size_t mark) {
  const size_t start = number.find_first_of(digits);
  return start < mark && mark - start <= 3 && number[start] != '0' && number.size() == mark + 4 &&
         number.find_first_not_of(digits, mark + 1) == number.npos;
}

}  // namespace

std::optional<Number> parse_cell(std::string_view cell, bool exact) {
  if (const auto number = parse_plain(cell, exact)) return number;
  std::string plain = to_lower(cell);
  if (plain == "true" || plain == "false") return plain == "true" ? 1.0 : 0.0;
  if (plain.starts_with(minus_sign)) plain.replace(0, minus_sign.size(), "-");
  if (plain.starts_with('+') && !plain.starts_with("+-")) plain.erase(0, 1);
  std::ranges::replace(plain, ',', '.');
  return parse_plain(plain, exact);
}

bool resembles_number(std::string_view cell) {
  if (is_number(cell)) return true;
  for (const std::string_view symbol : {minus_sign, {"\xe2\x82\xac"}, {"\xc2\xa3"}}) {
    if (cell.starts_with(symbol)) cell.remove_prefix(symbol.size());
  }
  const size_t start = cell.find_first_not_of("+-.,($<>~ ");
  const auto is_letter = [](char letter) { return (letter | 32) >= 'a' && (letter | 32) <= 'z'; };
  return start != cell.npos && digits.find(cell[start]) != digits.npos &&
         std::ranges::none_of(cell, is_letter);
}

bool marks_missing(std::string_view cell) {
  constexpr auto words = std::to_array<std::string_view>(
      {"", "na", "n/a", "#n/a", "#nv", "null", "none", "missing", "-", "--", "?"});
  return (cell.starts_with('#') && (cell.ends_with('!') || cell.ends_with('?'))) ||
         std::ranges::count(words, to_lower(cell)) > 0;
}

bool is_total(std::string_view cell) {
  constexpr auto words = std::to_array<std::string_view>(
      {"total", "totals", "grand total", "sum", "summe", "gesamt", "totale", "totaal"});
  if (cell.ends_with(':')) cell.remove_suffix(1);
  return std::ranges::any_of(words, [&](std::string_view word) {
    return word.size() == cell.size() && word == to_lower(cell);
  });
}

std::optional<std::string> explain_cell(std::string_view cell) {
  const auto because = [&](std::string_view cause) {
    return fmt::format("\"{}\" is not a number{}", excerpt(cell), cause);
  };
  if (marks_missing(cell)) return because("; write nan for a value that is missing");
  if (!resembles_number(cell)) return std::nullopt;
  if (cell.find('|') != cell.npos) return because(R"(; give "separator": "|")");
  // A no-break space is C2 A0, or E2 80 AF if it is narrow.
  if (cell.find_first_not_of("0123456789.,' \xc2\xa0\xe2\x80\xaf", 1) == cell.npos &&
      cell.find_first_of("+-0123456789") == 0) {
    return because("; save the table without thousands separators");
  }
  return because(
      "; save plain numbers such as -1234.5, with no unit, brackets or other format, or leave "
      "the column out with \"columns\"");
}

DecimalMark::DecimalMark(std::optional<char> given, char separator)
    : separator_(separator), mark_(given.value_or(0)), is_certain_(given.has_value()) {}

void DecimalMark::note(std::string_view cell, size_t line) {
  const size_t place =
      std::ranges::find_if(cell, [](char letter) { return letter == '.' || letter == ','; }) -
      cell.begin();
  if (place == cell.size()) return;
  if (mark_ == 0) {
    mark_ = cell[place];
    first_ = excerpt(cell);
    first_line_ = line;
  }
  if (cell[place] != mark_) {
    throw input_error(
        "\"{}\" has a \"{}\", but {} \"{}\"; keep to one decimal mark, with no thousands "
        "separators",
        excerpt(cell), cell[place],
        first_.empty() ? "\"decimal\" is" : fmt::format("line {} has", first_line_),
        first_.empty() ? std::string(1, mark_) : first_);
  }
  // Decimal commas go with semicolons, and decimal points with any other separator.
  const bool suits_separator = (mark_ == ',') == (separator_ == ';');
  is_certain_ = is_certain_ || suits_separator || !could_be_thousands(cell, place);
}

void DecimalMark::finish() const {
  if (mark_ == 0 || is_certain_) return;
  throw input_error(
      "line {0}: the \"{1}\" in {2} may be a decimal mark or separate thousands; give \"decimal\": "
      "\"{1}\", or save the table without thousands separators",
      first_line_, mark_, first_);
}

}  // namespace kerndock::formats::tables
