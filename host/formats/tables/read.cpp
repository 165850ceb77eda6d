#include <algorithm>
#include <cstring>
#include <limits>

#include "core/error.hpp"
#include "core/text.hpp"
#include "formats/tables/advice.hpp"
#include "formats/tables/cells.hpp"
#include "formats/tables/outline.hpp"
#include "formats/tables/tables.hpp"
#include "formats/utf8.hpp"

namespace kerndock::formats::tables {
namespace {

/// Elements are kept in pieces of `piece_bytes`, so that growing never copies them.
using Pieces = std::vector<std::unique_ptr<std::byte[]>>;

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
  std::string_view likeness;  // empty if they are as likely rows whose values are missing
};

class TableReader {
 public:
  TableReader(const platform::InputFile& file, const Outline& outline, const ReadOptions& options)
      : file_(file),
        outline_(outline),
        dtype_(options.dtype.value_or(DType::float64)),
        is_counted_(options.rows.has_value()),
        reads_first_column_(std::ranges::count(outline.picked, 0) > 0),
        mark_(options.dialect.decimal, outline.separator) {}

  void add(const Row& row) {
    // A lone "" is a missing value in a single column, and a blank line in a wider table.
    if (row.size() == 1 && row[0].empty() && outline_.width > 1) return;
    // Bare separators are a row only if another row follows, or if the job counts them in.
    if (row.is_bare && !is_counted_) {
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
    if (!reads_first_column_ && !is_counted_) note_tail(row, above);
  }

  size_t rows() const { return rows_; }

  SourcePtr finish() {
    std::string doubt = outline_.doubt;
    if (tail_) {
      const std::string remedy = fmt::format("give \"rows\": {} to leave it out, or {} to read it",
                                             tail_->rows_above, rows_);
      if (!tail_->likeness.empty()) {
        throw input_error("line {} looks like {}; {}", tail_->line, tail_->likeness, remedy);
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
    return input_error(
        "line {}: the rows are ragged: it has {}{}, but line {} has {}{}", row.line,
        plural(is_wider ? row.width() : row.size(), "cell"),
        is_number(row[0]) ? "" : fmt::format(", starting with \"{}\"", excerpt(row[0])),
        row.line == outline_.first_line && outline_.header.size() > 0 ? outline_.header.line
                                                                      : outline_.first_line,
        outline_.width,
        is_wider && row.width() <= first_size_
            ? "; to read the columns that start empty, list all the \"columns\" by index"
            : "");
  }

  void add_cells(const Row& row) {
    size_t column = 0;
    try {
      for (const size_t index : outline_.picked) {
        column = index;
        add_cell(row[column], row.line);
      }
      for (const size_t index : outline_.spacers) {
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
    const size_t offset = std::exchange(bytes_, bytes_ + size_of(dtype_)) % piece_bytes;
    if (offset == 0) pieces_.push_back(std::make_unique_for_overwrite<std::byte[]>(piece_bytes));
    std::byte* element = &pieces_.back()[offset];
    if (dtype_ != DType::float64) return store(*number, dtype_, element);
    std::memcpy(element, &std::get<double>(*number), sizeof(double));
  }

  /// Gives NaN for a cell that is no number, or refuses it.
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

  /// Where the first column is not read, a total or a footnote there passes for a row.
  void note_tail(const Row& row, const RowsAbove& above) {
    const bool has_total = is_total(row[0]);
    if (above.count == 0 || !(has_total || (row.width() == 1 && is_word(row[0])))) {
      tail_.reset();
      return;
    }
    Tail tail{row.line, above.count};
    if (above.end_in_gap || !above.are_labelled) tail.likeness = "a footnote";
    if (has_total) tail.likeness = "a total of the rows above";
    if (!tail_ || (tail_->likeness.empty() && !tail.likeness.empty())) tail_ = tail;
  }

  const platform::InputFile& file_;
  const Outline& outline_;
  DType dtype_;
  bool is_counted_;  // the job gives the number of rows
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
  Rows rows(file, outline.separator, outline.first_line - 1);
  while (reader.rows() != options.rows) {
    const Row* row = rows.next();
    if (row == nullptr) break;
    if (!row->is_aside) reader.add(*row);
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
