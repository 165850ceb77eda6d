#include "formats/tables/separator.hpp"

#include <map>

#include "core/error.hpp"
#include "formats/tables/cells.hpp"
#include "formats/tables/rows.hpp"

namespace kerndock::formats::tables {
namespace {

constexpr size_t most_votes = 200;
constexpr size_t most_searched_lines = 2000;
constexpr size_t searched_bytes_of_a_line = 4096;

/// The first of tab, semicolon, comma and space that stands between cells. That order is right
/// because a cell may hold those that come later: 1,5;2,5 has two cells.
std::optional<char> separator_of(std::string_view line, bool has_decimal_commas) {
  line = line.substr(std::min(line.find_first_not_of(" \t"), line.size()));
  line = line.substr(0, line.find_last_not_of(" \t") + 1).substr(0, searched_bytes_of_a_line);
  std::string outside;
  bool is_quoted = false;
  for (const char letter : line) {
    if (letter == '"') is_quoted = !is_quoted;
    const bool is_padding = letter == '\t' && (outside.ends_with(',') || outside.ends_with(';'));
    if (!is_quoted && !is_padding) outside += letter;
  }
  for (const char separator : std::string_view(has_decimal_commas ? "\t;" : "\t;,")) {
    if (outside.find(separator) != outside.npos) return separator;
  }
  // `outside` keeps the closing quotes. A comma beside one is no decimal mark.
  if (outside.find(",\"") != outside.npos || outside.find("\",") != outside.npos) return ',';
  const size_t space = outside.find(' ');
  if (space == outside.npos) return std::nullopt;
  const std::string_view last = line.substr(line.rfind(' ') + 1);
  const bool has_cells = outside.starts_with("\" ") || is_number(outside.substr(0, space)) ||
                         is_number(last) || is_missing(last);
  return has_cells ? std::optional(' ') : std::nullopt;
}

}  // namespace

char find_separator(const platform::InputFile& file, const ReadOptions& options, char usual) {
  const bool has_decimal_commas = options.dialect.decimal == ',';
  if (options.dialect.separator) return *options.dialect.separator;
  Lines lines(file);
  std::map<char, size_t> votes;
  char best = has_decimal_commas && usual == ',' ? ';' : usual;
  size_t searched = 0;
  for (size_t voters = 0; voters < most_votes && searched < most_searched_lines;) {
    const auto line = lines.next();
    if (!line) break;
    if (lines.number() == 1 && line->size() == 5 && line->starts_with("sep=")) return line->back();
    if (lines.number() <= options.skip || is_comment(*line)) continue;
    ++searched;
    const auto separator = separator_of(*line, has_decimal_commas);
    if (!separator) continue;
    // A line without digits, such as a header, decides only if no other does.
    const bool has_digits = line->find_first_of("0123456789") != line->npos;
    if (has_digits) ++votes[*separator], ++voters;
    if (has_digits ? votes[*separator] >= votes[best] : voters == 0) best = *separator;
  }
  return best;
}

}  // namespace kerndock::formats::tables
