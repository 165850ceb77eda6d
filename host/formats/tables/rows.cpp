#include "formats/tables/rows.hpp"

#include <algorithm>
#include <map>

#include "core/error.hpp"
#include "core/text.hpp"
#include "formats/tables/cells.hpp"
#include "formats/utf8.hpp"

namespace kerndock::formats::tables {
namespace {

constexpr unsigned char lenient = CSV_REPALL_NL | CSV_EMPTY_IS_NULL;

Error unclosed_quote(size_t line) {
  return input_error("line {}: a quote (\") opens a cell, and none closes it", line);
}

std::string_view trimmed(std::string_view text) {
  while (!text.empty() && (text.front() == ' ' || text.front() == '\t')) text.remove_prefix(1);
  while (!text.empty() && (text.back() == ' ' || text.back() == '\t')) text.remove_suffix(1);
  return text;
}

constexpr size_t max_votes = 200;
constexpr size_t max_searched_lines = 2000;
constexpr size_t searched_bytes_of_a_line = 4096;

/// Returns the first of tab, semicolon, comma and space that stands between the cells of a line.
/// They are tried in that order because a cell may hold the later ones: 1,5;2,5 has two cells.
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

std::optional<std::string_view> LineReader::next() {
  const auto has = [&](size_t index) { return start_ + index < buffer_.size() || read_more(); };
  if (after_return_ && has(0) && buffer_[start_] == '\n') ++start_;
  after_return_ = false;
  if (!has(0)) return std::nullopt;
  ++number_;
  size_t length = 0;
  while (has(length)) {
    const char* const end = buffer_.data() + buffer_.size();
    const char* next = &buffer_[start_ + length];
    while (next != end && *next != '\n' && *next != '\r') ++next;
    length = next - &buffer_[start_];
    if (length > max_row_bytes) {
      throw input_error("line {}: a row may be {} long", number_, format_bytes(max_row_bytes));
    }
    if (next == end) continue;
    after_return_ = *next == '\r';
    break;
  }
  std::string_view line(&buffer_[start_], length);
  start_ = std::min(start_ + length + 1, buffer_.size());
  require_utf8(line, number_);
  line = without_byte_order_mark(line);
  return line;
}

bool LineReader::read_more() {
  const size_t count = std::min<uint64_t>(file_.size() - offset_, 1 << 16);
  if (count == 0) return false;
  buffer_.erase(0, start_);
  start_ = 0;
  buffer_.resize(buffer_.size() + count);
  file_.read(offset_, std::as_writable_bytes(std::span(buffer_).last(count)));
  offset_ += count;
  return true;
}

size_t Row::width() const {
  size_t count = size();
  while (count > 0 && (*this)[count - 1].empty()) --count;
  return count;
}

size_t Row::count_if(bool (*test)(std::string_view cell)) const {
  size_t count = 0;
  for (size_t index = 0; index < size(); ++index) count += test((*this)[index]) ? 1 : 0;
  return count;
}

void Row::add(std::string_view cell) {
  text_ += trimmed(cell);
  ends_.push_back(text_.size());
}

void Row::clear() {
  text_.clear();
  ends_.clear();
}

bool is_comment(std::string_view line) {
  while (line.starts_with(' ')) line.remove_prefix(1);
  return line.starts_with("# ") || line == "#";
}

RowReader::RowReader(const platform::InputFile& file, char separator, size_t skip)
    : lines_(file), separator_(separator), skip_(skip) {
  csv_init(&parser_, lenient);
  csv_set_delim(&parser_, separator);
  csv_set_blk_size(&parser_, 1 << 16);
}

const Row* RowReader::next() {
  row_.follows_blank = false;
  while (const auto line = lines_.next()) {
    split(*line);
    row_.has_only_separators = row_.width() == 0 && line->find('"') == line->npos;
    if (!row_.has_only_separators || row_.size() > 1) return &row_;
    row_.follows_blank = true;
  }
  return nullptr;
}

void RowReader::split(std::string_view line) {
  const bool is_fence = line.starts_with("```") && line.find(separator_) == line.npos;
  row_.clear();
  row_.line = lines_.number();
  row_.is_comment = is_comment(line);
  row_.starts_with_quote = line.starts_with('"');
  row_.is_ignored = row_.is_comment || row_.line <= skip_ || is_fence ||
                    (row_.line == 1 && line.starts_with("sep="));
  has_row_ended_ = false;
  csv_set_opts(&parser_, lenient);
  feed(row_.is_comment ? line.substr(line.find('#') + 1) : line);
  if (row_.is_ignored) {
    csv_fini(&parser_, end_cell, end_row, this);
    return;
  }
  feed("\n");
  // A cell in quotes may span lines. One stray quote must not swallow rows, so from here on
  // every quote has to be in its place.
  csv_set_opts(&parser_, lenient | CSV_STRICT);
  for (size_t bytes = line.size(); !has_row_ended_;) {
    const auto more = lines_.next();
    if (more) bytes += more->size() + 1;
    if (!more || bytes > max_row_bytes) throw unclosed_quote(row_.line);
    feed(*more);
    feed("\n");
  }
}

void RowReader::feed(std::string_view text) {
  if (separator_ == ' ') {
    spaced_ = text;
    std::ranges::replace(spaced_, '\t', ' ');
    text = spaced_;
  }
  if (csv_parse(&parser_, text.data(), text.size(), end_cell, end_row, this) == text.size()) return;
  if (csv_error(&parser_) != CSV_EPARSE) throw std::bad_alloc();
  throw unclosed_quote(row_.line);
}

void RowReader::end_cell(void* text, size_t length, void* self) {
  RowReader& rows = *static_cast<RowReader*>(self);
  if (text != nullptr) {
    rows.row_.add({static_cast<const char*>(text), length});
  } else if (rows.separator_ != ' ') {
    rows.row_.add({});
  }
}

void RowReader::end_row(int /*letter*/, void* self) {
  static_cast<RowReader*>(self)->has_row_ended_ = true;
}

char find_separator(const platform::InputFile& file, const ReadOptions& options, char usual) {
  const bool has_decimal_commas = options.dialect.decimal == ',';
  if (options.dialect.separator) return *options.dialect.separator;
  LineReader lines(file);
  std::map<char, size_t> votes;
  char best = has_decimal_commas && usual == ',' ? ';' : usual;
  size_t searched = 0;
  for (size_t voters = 0; voters < max_votes && searched < max_searched_lines;) {
    const auto line = lines.next();
    if (!line) break;
    if (lines.number() == 1 && line->size() == 5 && line->starts_with("sep=")) return line->back();
    if (lines.number() <= options.skip || is_comment(*line)) continue;
    ++searched;
    const auto separator = separator_of(*line, has_decimal_commas);
    if (!separator) continue;
    // A line without digits, such as a header, decides only if no other does.
    const bool has_digits = line->find_first_of("0123456789") != line->npos;
    if (has_digits) {
      ++votes[*separator];
      ++voters;
      if (votes[*separator] >= votes[best]) best = *separator;
    } else if (voters == 0) {
      best = *separator;
    }
  }
  return best;
}

}  // namespace kerndock::formats::tables
