#include "formats/tables/rows.hpp"

#include <algorithm>

#include "core/error.hpp"

namespace kerndock::formats::tables {
namespace {

constexpr unsigned char lenient = CSV_REPALL_NL | CSV_EMPTY_IS_NULL;

std::string_view trimmed(std::string_view text) {
  while (!text.empty() && (text.front() == ' ' || text.front() == '\t')) text.remove_prefix(1);
  while (!text.empty() && (text.back() == ' ' || text.back() == '\t')) text.remove_suffix(1);
  return text;
}

}  // namespace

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

Rows::Rows(const platform::InputFile& file, char separator, size_t skip)
    : lines_(file), separator_(separator), skip_(skip) {
  csv_init(&parser_, lenient);
  csv_set_delim(&parser_, separator);
  csv_set_blk_size(&parser_, 1 << 16);
}

const Row* Rows::next() {
  row_.follows_blank = false;
  while (const auto line = lines_.next()) {
    split(*line);
    row_.is_bare = row_.width() == 0 && line->find('"') == line->npos;
    if (!row_.is_bare || row_.size() > 1) return &row_;
    row_.follows_blank = true;
  }
  return nullptr;
}

void Rows::split(std::string_view line) {
  const bool is_fence = line.starts_with("```") && line.find(separator_) == line.npos;
  row_.clear();
  row_.line = lines_.number();
  row_.is_comment = is_comment(line);
  row_.starts_with_quote = line.starts_with('"');
  row_.is_aside = row_.is_comment || row_.line <= skip_ || is_fence ||
                  (row_.line == 1 && line.starts_with("sep="));
  is_whole_ = false;
  csv_set_opts(&parser_, lenient);
  feed(row_.is_comment ? line.substr(line.find('#') + 1) : line);
  if (row_.is_aside) {
    csv_fini(&parser_, end_cell, end_row, this);
    return;
  }
  feed("\n");
  // A cell in quotes may span lines. One stray quote must not swallow rows, so from here on
  // every quote has to be in its place.
  csv_set_opts(&parser_, lenient | CSV_STRICT);
  for (size_t bytes = line.size(); !is_whole_;) {
    const auto more = lines_.next();
    if (more) bytes += more->size() + 1;
    if (!more || bytes > max_row_bytes) {
      throw input_error("line {}: a quote (\") opens a cell, and none closes it", row_.line);
    }
    feed(*more);
    feed("\n");
  }
}

void Rows::feed(std::string_view text) {
  if (separator_ == ' ') {
    std::ranges::replace(spaced_.assign(text), '\t', ' ');
    text = spaced_;
  }
  if (csv_parse(&parser_, text.data(), text.size(), end_cell, end_row, this) == text.size()) return;
  if (csv_error(&parser_) != CSV_EPARSE) throw std::bad_alloc();
  throw input_error("line {}: a quote (\") opens a cell, and none closes it", row_.line);
}

void Rows::end_cell(void* text, size_t length, void* self) {
  Rows& rows = *static_cast<Rows*>(self);
  if (text != nullptr) {
    rows.row_.add({static_cast<const char*>(text), length});
  } else if (rows.separator_ != ' ') {
    rows.row_.add({});
  }
}

void Rows::end_row(int /*letter*/, void* self) { static_cast<Rows*>(self)->is_whole_ = true; }

}  // namespace kerndock::formats::tables
