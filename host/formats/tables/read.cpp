#include <algorithm>
#include <cstring>
#include <limits>

#include "core/error.hpp"
#include "core/text.hpp"
#include "formats/tables/cells.hpp"
#include "formats/tables/header.hpp"
#include "formats/tables/outline.hpp"
#include "formats/tables/tables.hpp"
#include "formats/utf8.hpp"

namespace kerndock::formats::tables {
namespace {

/// What is known of the rows that were read before the present one.
struct RowsAbove {
  size_t count = 0;
  bool are_labelled = false;  // the first of them starts with a word
  bool end_in_gap = false;    // a blank line or bare separators follow them
};

constexpr size_t max_rows_ahead = 1000;

/// Whether a row has the table's width, and a number or a missing value in each picked column.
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
  RowReader rows(file, outline.separator, failed.line - 1);
  try {
    for (size_t count = 0; count < max_rows_ahead;) {
      const Row* row = rows.next();
      if (row == nullptr) break;
      if (row->is_ignored || row->width() == 0) continue;
      ++count;
      if (!is_readable(*row, outline)) {
        text = *row;
      } else if (text && !is_text(*row)) {
        Restart restart{std::move(*text), *row};
        text.reset();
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

/// A first row that fails may be a title or a note, and then the table starts further down.
std::string advise_on_first_row(const Row& failed, const std::optional<Restart>& restart,
                                const Outline& outline) {
  // A label with missing values fails as the labelled rows below it will.
  const bool is_only_label = is_word(failed[0]) && failed.count_if(is_word) == 1;
  if (!restart && is_only_label && outline.width > 1 && outline.fits(failed)) return {};
  const Row& last = restart ? restart->text : failed;
  const bool is_note =
      restart && is_word(last[0]) && (outline.header.size() == 0 || !outline.fits(last));
  if (is_text(last) || is_note) return advise_skip(last.line);
  return failed.count_if(resembles_number) == 0 ? advise_skip(failed.line) : "";
}

/// Returns lines to add to the error about a row that may be no part of the table. They give the
/// "skip" or the "rows" that leaves it out. The rows below it decide which of the two, so that a
/// user is not led to read an instrument's settings, or half of a table, as the data.
std::string advise_on(const Row& failed, const RowsAbove& above, const Outline& outline,
                      const platform::InputFile& file) {
  const bool has_no_number = failed.count_if(resembles_number) == 0;
  if (is_readable(failed, outline) || !(has_no_number || is_word(failed[0]))) return {};
  const std::optional<Restart> restart = find_restart(failed, outline, file);
  if (above.count == 0) return advise_on_first_row(failed, restart, outline);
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

/// Elements are kept in pieces of `piece_bytes`, so that growing never copies them.
using Pieces = std::vector<std::unique_ptr<std::byte[]>>;

/// A table that has been read.
class PiecesSource final : public Source {
 public:
  PiecesSource(TensorType type, Pieces pieces, std::string doubt)
      : Source(std::move(type)), pieces_(std::move(pieces)), doubt_(std::move(doubt)) {}

  const std::string& doubt() const { return doubt_; }

  void read(size_t first, size_t count, void* to) const override {
    auto* next = static_cast<std::byte*>(to);
    const size_t end = (first + count) * size_of(type().dtype);
    for (size_t offset = first * size_of(type().dtype); offset < end;) {
      const size_t length = std::min(end - offset, piece_bytes - offset % piece_bytes);
      next = std::copy_n(&pieces_[offset / piece_bytes][offset % piece_bytes], length, next);
      offset += length;
    }
  }

 private:
  Pieces pieces_;
  std::string doubt_;
};

/// The last rows of a table, where they look like a total or like footnotes.
struct Tail {
  size_t line = 0;
  size_t rows_above = 0;
  std::string_view looks_like;  // empty if they are as likely rows whose values are missing
};

/// Converts the rows of data to elements, one row after another.
class TableReader {
 public:
  TableReader(const platform::InputFile& file, const Outline& outline, const ReadOptions& options)
      : file_(file),
        outline_(outline),
        dtype_(options.dtype.value_or(DType::float64)),
        has_row_count_(options.rows.has_value()),
        reads_first_column_(std::ranges::count(outline.picked, 0) > 0),
        mark_(options.dialect.decimal, outline.separator) {}

  void add(const Row& row) {
    // A lone "" is a missing value in a single column, and a blank line in a wider table.
    if (row.size() == 1 && row[0].empty() && outline_.width > 1) return;
    // Bare separators are a row only if another row follows, or if the job counts them in.
    if (row.has_only_separators && !has_row_count_) {
      if (bare_rows_ == 0) first_bare_ = row;
      ++bare_rows_;
      return;
    }
    if (rows_ == 0) {
      is_labelled_ = is_word(row[0]);
      first_size_ = row.size();
    }
    const RowsAbove above{rows_, is_labelled_, row.follows_blank || bare_rows_ > 0};
    try {
      if (!outline_.fits(row) && row.width() > 0) throw ragged(row);
      for (; bare_rows_ > 0; --bare_rows_) add_cells(first_bare_);
      add_cells(row);
    } catch (const Error& error) {
      throw input_error("{}{}", error.what(), advise_on(row, above, outline_, file_));
    }
    if (!reads_first_column_ && !has_row_count_) note_tail(row, above);
  }

  size_t rows() const { return rows_; }

  SourcePtr finish() {
    std::string doubt = outline_.doubt;
    if (tail_) {
      const std::string remedy = fmt::format("give \"rows\": {} to leave it out, or {} to read it",
                                             tail_->rows_above, rows_);
      if (!tail_->looks_like.empty()) {
        throw input_error("line {} looks like {}; {}", tail_->line, tail_->looks_like, remedy);
      }
      doubt +=
          fmt::format("{}line {} is read as a row of missing values, but may be a footnote; {}",
                      doubt.empty() ? "" : "\n", tail_->line, remedy);
    }
    mark_.finish();
    const TensorType type{dtype_, {static_cast<int64_t>(rows_), std::ssize(outline_.picked)}};
    return std::make_shared<PiecesSource>(type, std::move(pieces_), std::move(doubt));
  }

 private:
  Error ragged(const Row& row) const {
    const bool is_wider = row.width() > outline_.width;
    const size_t cells = is_wider ? row.width() : row.size();
    const std::string start =
        is_number(row[0]) ? "" : fmt::format(", starting with \"{}\"", excerpt(row[0]));
    const bool is_first_below_header =
        row.line == outline_.first_line && outline_.header.size() > 0;
    const size_t other_line = is_first_below_header ? outline_.header.line : outline_.first_line;
    const std::string_view advice =
        is_wider && row.width() <= first_size_
            ? "; to read the columns that start empty, list all the \"columns\" by index"
            : "";
    return input_error("line {}: the rows are ragged: it has {}{}, but line {} has {}{}", row.line,
                       plural(cells, "cell"), start, other_line, outline_.width, advice);
  }

  void add_cells(const Row& row) {
    size_t column = 0;
    try {
      for (const size_t index : outline_.picked) {
        column = index;
        add_cell(row[column], row.line);
      }
      for (const size_t index : outline_.spacer_columns) {
        column = index;
        if (row[column].empty()) continue;
        throw input_error("the rows above leave this empty; list the \"columns\" to read");
      }
    } catch (const Error& error) {
      const std::string_view name = excerpt(outline_.header[column]);
      throw input_error("line {}, column {}{}: {}", row.line, column + 1,
                        name.empty() ? "" : fmt::format(" (\"{}\")", name), error.what());
    }
    ++rows_;
  }

  void add_cell(std::string_view cell, size_t line) {
    std::optional<Number> number = parse_cell(cell, is_exact(dtype_));
    if (!number) number = missing_value(cell);
    mark_.note(cell, line);
    const size_t offset = bytes_ % piece_bytes;
    bytes_ += size_of(dtype_);
    if (offset == 0) pieces_.push_back(std::make_unique_for_overwrite<std::byte[]>(piece_bytes));
    std::byte* element = &pieces_.back()[offset];
    if (dtype_ != DType::float64) return store_element(*number, dtype_, element);
    std::memcpy(element, &std::get<double>(*number), sizeof(double));
  }

  /// Returns NaN for a cell whose value is missing, and refuses any other cell that is no number.
  double missing_value(std::string_view cell) const {
    if (!is_missing(cell)) {
      throw input_error(
          "{}", explain_cell(cell).value_or(fmt::format(
                    "\"{}\" is not a number; mend it, or leave the column out with \"columns\"",
                    excerpt(cell))));
    }
    if (is_exact(dtype_)) {
      throw input_error(
          "the cell is {}, and {} cannot hold a missing value; fill in a number, or read the table "
          "with a float \"dtype\", which gives NaN",
          cell.empty() ? "empty" : cell, name_of(dtype_));
    }
    return std::numeric_limits<double>::quiet_NaN();
  }

  /// Watches for a total or a footnote at the end, which passes for a row of data if the first
  /// column is not read.
  void note_tail(const Row& row, const RowsAbove& above) {
    const bool has_total = is_total(row[0]);
    if (above.count == 0 || !(has_total || (row.width() == 1 && is_word(row[0])))) {
      tail_.reset();
      return;
    }
    Tail tail{row.line, above.count};
    if (above.end_in_gap || !above.are_labelled) tail.looks_like = "a footnote";
    if (has_total) tail.looks_like = "a total of the rows above";
    if (!tail_ || (tail_->looks_like.empty() && !tail.looks_like.empty())) tail_ = tail;
  }

  const platform::InputFile& file_;
  const Outline& outline_;
  DType dtype_;
  bool has_row_count_;  // the job gives the number of rows
  bool reads_first_column_;
  DecimalMark mark_;
  Pieces pieces_;
  size_t bytes_ = 0;
  size_t rows_ = 0;
  bool is_labelled_ = false;
  size_t first_size_ = 0;  // the first row's cells, with the empty ones at its end
  size_t bare_rows_ = 0;   // since the last row
  Row first_bare_;
  std::optional<Tail> tail_;
};

}  // namespace

SourcePtr read_table(const platform::InputFile& file, const ReadOptions& options,
                     char usual_separator) try {
  if (file.size() == 0) throw input_error("the file is empty");
  if (file.size() > max_table_bytes) {
    throw input_error("it is {} long, and a table may be {}; save it as .npy",
                      format_bytes(file.size()), format_bytes(max_table_bytes));
  }
  const Outline outline = find_outline(file, options, usual_separator);
  TableReader reader(file, outline, options);
  RowReader rows(file, outline.separator, outline.first_line - 1);
  while (reader.rows() != options.rows) {
    const Row* row = rows.next();
    if (row == nullptr) break;
    if (!row->is_ignored) reader.add(*row);
  }
  if (options.rows > reader.rows()) {
    throw input_error("\"rows\" is {}, but it has only {}", *options.rows, reader.rows());
  }
  return reader.finish();
} catch (const std::bad_alloc&) {
  throw input_error("there is not enough memory for the table; save it as .npy");
}

std::string doubt_about(const Source& source) {
  const auto* table = dynamic_cast<const PiecesSource*>(&source);
  return table != nullptr ? table->doubt() : "";
}

}  // namespace kerndock::formats::tables
