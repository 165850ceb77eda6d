#include "formats/tables/outline.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"
#include "formats/tables/cells.hpp"
#include "formats/tables/header.hpp"
#include "formats/tables/rows.hpp"
#include "formats/utf8.hpp"

// The outline comes from a sample of the first rows. The first row with numbers is the model for
// all others, and gives the table's width. The header is then found in one of three ways: by the
// names that the job asks for, as the last line that "skip" passes over, or by its place above the
// model. Every row below a header is data, whether it has numbers or not.
namespace kerndock::formats::tables {
namespace {

constexpr size_t max_sampled_rows = 1000;
constexpr size_t max_sampled_bytes = size_t{4} << 20;

bool is_filled(std::string_view cell) { return !cell.empty(); }

/// The first rows of a table. Of several empty rows in succession, only the first is kept.
struct Sample {
  char separator = ',';
  std::vector<Row> rows;
  std::vector<Row> ignored;
  bool is_all = true;
  size_t first = 0;  // the index of the first row of data
  size_t model = 0;  // the index of the first row with numbers, which may be further down
  size_t width = 0;  // the model's cells, without those at its end that all rows leave empty

  std::span<const Row> data() const { return std::span(rows).subspan(first); }
  bool has_data() const { return model < rows.size(); }

  bool fits(const Row& row) const {
    return row.size() >= width && row.width() <= rows[model].size();
  }

  bool is_title(const Row& row) const { return row.width() == 1 && width > 1; }

  /// Starts the data at the row `start`, and takes the width from the row `numbers`.
  void start_at(size_t start, size_t numbers) {
    first = start;
    model = numbers;
    if (!has_data()) return;
    width = 1;
    for (const Row& row : std::span(rows).subspan(model)) width = std::max(width, row.width());
    width = std::min(width, rows[model].size());
  }

  /// Returns the index of the first row from `start` on that passes the test, or the size.
  size_t find(size_t start, bool (*test)(const Row&)) const {
    while (start < rows.size() && !test(rows[start])) ++start;
    return start;
  }

  /// Takes all the rows from `start` on as data.
  void start_at(size_t start) {
    const size_t filled = find(start, [](const Row& row) { return row.width() > 0; });
    const size_t quoted = find(start, [](const Row& row) { return !row.has_only_separators; });
    start_at(start, filled < rows.size() ? filled : quoted);
  }
};

Sample take_sample(const platform::InputFile& file, char separator, size_t skip) {
  Sample sample{separator};
  RowReader rows(file, separator, skip);
  size_t bytes = 0;
  while (const Row* row = rows.next()) {
    const bool is_full = bytes > max_sampled_bytes;
    if (sample.rows.size() == max_sampled_rows || (is_full && sample.rows.size() >= 4)) {
      sample.is_all = false;
      break;
    }
    if (row->is_ignored && (is_full || sample.ignored.size() == max_sampled_rows)) continue;
    std::vector<Row>& kept = row->is_ignored ? sample.ignored : sample.rows;
    if (row->width() == 0 && !kept.empty() && kept.back().width() == 0) continue;
    kept.push_back(*row);
    bytes += row->bytes();
  }
  return sample;
}

/// Starts the data at the first row with numbers, or at the first that is no text if all values
/// are missing.
void find_numbers(Sample& sample) {
  size_t first = find_first_numbers(sample.rows, sample.separator);
  if (first == sample.rows.size()) {
    first =
        sample.find(0, [](const Row& row) { return !row.has_only_separators && !is_text(row); });
  }
  sample.start_at(first, first);
}

/// Whether the rows, such as 1,5, could as well be one column with decimal commas.
bool could_be_one_column(const Sample& sample, const Dialect& dialect) {
  if (sample.separator != ',' || dialect.separator || dialect.decimal) return false;
  return std::ranges::all_of(sample.data(), [](const Row& row) {
    return row.size() <= 2 && !row.starts_with_quote &&
           row[0].find_first_not_of("+-0123456789") == std::string::npos &&
           row[1].find_first_not_of("0123456789") == std::string::npos;
  });
}

/// Makes the error for a header that has another number of cells than the rows.
Error unlike_header(const Row& header, const Sample& sample, const ReadOptions& options) {
  const Row& row = sample.rows[sample.model];
  std::string remedy;
  if (could_be_one_column(sample, options.dialect) && header.size() == 1) {
    remedy = fmt::format(
        R"(give "decimal": "," if its commas are decimal marks, or else {})",
        options.columns.empty() ? fmt::format("\"skip\": {}", header.line) : R"("separator": ",")");
  } else if (!options.columns.empty()) {
    remedy = R"(mend the table, or give "columns" as indexes, from 0)";
  } else if (header.size() + 1 == sample.width) {
    remedy = R"(if the rows start with their names, as R writes them, name the "columns" to read)";
  } else if (header.size() > sample.width) {
    remedy = R"(mend the table, or name the "columns" to read)";
  } else {
    remedy =
        fmt::format(R"(mend the table, or if that is no header, give "skip": {})", header.line);
  }
  return input_error("line {} has {}, but the header on line {} has {}; {}", row.line,
                     plural(row.size(), "cell"), header.line, header.width(), remedy);
}

/// Starts the data below a header. A line of words that is too wide to be one of the rows, such as
/// an oscilloscope's units and time base, is passed over.
void start_below(const Row& header, Sample& sample) {
  size_t first =
      std::ranges::upper_bound(sample.rows, header.line, {}, &Row::line) - sample.rows.begin();
  if (first > sample.model || !sample.has_data()) return sample.start_at(first);
  const auto is_wide_note = [&](const Row& row) {
    for (size_t column = 0; column < sample.width; ++column) {
      if (!is_word(row[column])) return false;
    }
    return row.width() > sample.rows[sample.model].size();
  };
  while (first < sample.model && is_wide_note(sample.rows[first])) ++first;
  sample.first = first;
}

/// Finds the header that has the names which the job wants, and puts each name above its column.
Row header_by_names(Sample& sample, const ReadOptions& options) {
  // The last candidate that has the names is the header. A header of numbers, such as years, or one
  // below rows with numbers is the last resort, so those come first.
  std::vector<const Row*> candidates;
  for (size_t index = sample.rows.size(); !options.skip && index > sample.first; --index) {
    const Row& row = sample.rows[index - 1];
    const bool heads_next = index < sample.rows.size() && names_numbers_of(row, sample.rows[index]);
    if (index - 1 == sample.first || heads_next) candidates.push_back(&row);
  }
  for (const auto* rows : {&sample.ignored, &sample.rows}) {
    for (const Row& row : *rows) {
      if (sample.data().empty() || row.line < sample.data()[0].line) candidates.push_back(&row);
    }
  }
  const Row& header = find_named_header(candidates, options.columns);
  start_below(header, sample);
  if (!sample.has_data() || sample.fits(header)) return header;

  if (header.size() + 1 == sample.width && !header.is_comment &&
      !could_be_one_column(sample, options.dialect)) {
    Row shifted;  // R leaves out the cell above its row names.
    shifted.line = header.line;
    shifted.add({});
    for (size_t column = 0; column < header.size(); ++column) shifted.add(header[column]);
    return shifted;
  }
  // The extra names of a wider header are its last, unless a name may have been split at a space
  // or the first cell is no name.
  const bool starts_with_name = !header[0].empty() && header[0] != "#";
  if (header.size() > sample.width && sample.separator != ' ' && starts_with_name) return header;
  throw unlike_header(header, sample, options);
}

bool picks(const std::vector<Column>& columns, size_t index) {
  return columns.empty() || std::ranges::count(columns, Column(index)) > 0;
}

/// Whether a row above the first numbers is like them, but for its missing values.
bool lacks_only_values(const Row& row, const Sample& sample, const std::vector<Column>& columns) {
  for (size_t column = 0; column < row.width(); ++column) {
    const bool holds_values =
        picks(columns, column) || (column > 0 && is_number(sample.rows[sample.model][column]));
    if (holds_values && !marks_missing(row[column])) return false;
  }
  return row.width() == 0 || sample.fits(row);
}

/// Returns the header among the rows before the row `end`, or null. If several lines in succession
/// could be the header, it is the uppermost, so that the others are refused as data and not lost.
const Row* header_above(size_t end, const Sample& sample) {
  const Row* header = nullptr;
  for (size_t index = end; index > 0 && sample.rows[index - 1].width() > 0; --index) {
    const Row& row = sample.rows[index - 1];
    const bool has_names = index == end || names_numbers_of(row, sample.rows[sample.model]);
    if (is_text(row) && has_names && sample.fits(row) && !sample.is_title(row)) header = &row;
    if (row.follows_blank) break;
  }
  return header;
}

/// Starts the data of a table without a header below its title and notes. The rows from `top` on
/// lack only values.
void start_below_title(size_t top, Sample& sample, const ReadOptions& options) {
  for (size_t index = top; index < sample.model; ++index) {
    if (sample.is_title(sample.rows[index]) && is_text(sample.rows[index])) top = index + 1;
  }
  const bool has_gap = top > 0 && (sample.rows[top].follows_blank || sample.rows[top].width() == 0);
  while (top > 0 && top < sample.model && sample.rows[top].width() == 0) ++top;
  sample.first = top;
  if (top == 0 || has_gap) return;

  const Row& above = sample.rows[top - 1];
  if (sample.fits(above)) {
    const bool may_be_row = !is_text(above) || is_word(sample.rows[sample.model][0]);
    if (!may_be_row || picks(options.columns, 0)) return;
    throw input_error(
        "line {0} may be a title or a row whose values are missing; give \"skip\": {0} if it is a "
        "title, or \"skip\": {1} if it is a row",
        above.line, above.line - 1);
  }
  const bool may_be_header =
      above.count_if(is_filled) > 1 && sample.separator != ' ' && options.columns.empty();
  const bool may_be_name = above.size() == 1 && could_be_one_column(sample, options.dialect);
  if (is_text(above) && (may_be_header || may_be_name)) throw unlike_header(above, sample, options);
}

/// Returns the header that stands above the data, or an empty row if there is none.
Row header_by_place(Sample& sample, const ReadOptions& options) {
  size_t top = sample.model;
  while (top > 0 && lacks_only_values(sample.rows[top - 1], sample, options.columns)) --top;
  const Row* header = header_above(top, sample);
  if (header == nullptr) {
    start_below_title(top, sample, options);
    return {};
  }
  start_below(*header, sample);
  return *header;
}

/// Returns the last skipped line if it could be the header, which tells the empty columns that are
/// data from those that are not.
Row skipped_header(const Sample& sample) {
  for (size_t index = sample.ignored.size(); index-- > 0;) {
    const Row& row = sample.ignored[index];
    if (row.is_comment || row.width() == 0 || row.line > sample.rows[0].line) continue;
    return sample.fits(row) && !sample.is_title(row) ? row : Row();
  }
  return {};
}

/// Takes a first row such as 0,1,2 for the header, or warns that it could be one.
void find_numbered_header(Outline& outline, Sample& sample, const platform::InputFile& file) {
  const Row& first = sample.rows[sample.first];
  const FirstRow verdict = first.width() == sample.width
                               ? judge_first_row(first, file, sample.separator)
                               : FirstRow::data;
  if (verdict == FirstRow::header) {
    outline.header = first;
    start_below(first, sample);
  } else if (verdict == FirstRow::either) {
    outline.doubt = fmt::format(
        "line {0} counts from 0, as a header from pandas does, and is read as data; give \"skip\": "
        "{0} if it is a header, or \"skip\": {1} if it is data",
        first.line, first.line - 1);
  }
}

/// Chooses the columns that the job asks for, or else all but those with neither name nor values.
void pick_columns(Outline& outline, const Sample& sample, const std::vector<Column>& columns) {
  for (const Column& column : columns) {
    const auto* name = std::get_if<std::string>(&column);
    const size_t index = name ? index_of(outline.header, *name) : std::get<size_t>(column);
    // A column at the right that starts empty is read if the job asks for it.
    if (sample.has_data() && index < sample.rows[sample.model].size()) {
      outline.width = std::max(outline.width, index + 1);
    }
    if (index >= outline.width) {
      throw input_error("its rows have {}, counted from 0, so there is no column {}{}",
                        plural(outline.width, "column"), index,
                        name ? fmt::format(" below \"{}\"", *name) : "");
    }
    outline.picked.push_back(index);
  }
  const bool has_header = outline.header.width() > 0;
  for (size_t index = 0; columns.empty() && index < outline.width; ++index) {
    const auto is_empty = [&](const Row& row) { return row[index].empty(); };
    const bool is_spacer =
        has_header && is_empty(outline.header) && std::ranges::all_of(sample.data(), is_empty);
    (is_spacer ? outline.spacer_columns : outline.picked).push_back(index);
  }
}

Error no_numbers(const Sample& sample) {
  if (sample.rows.empty()) return input_error("it has no rows of numbers");
  return input_error("it has no rows of numbers{}; line {} starts with \"{}\"",
                     sample.is_all ? "" : " near its start (\"skip\" passes over lines)",
                     sample.rows.back().line, excerpt(sample.rows.back()[0]));
}

}  // namespace

Outline find_outline(const platform::InputFile& file, const ReadOptions& options,
                     char usual_separator) {
  Outline outline{find_separator(file, options, usual_separator)};
  Sample sample = take_sample(file, outline.separator, options.skip.value_or(0));
  if (options.skip) {
    sample.start_at(0);
  } else {
    find_numbers(sample);
  }
  const auto is_name = [](const Column& column) {
    return std::holds_alternative<std::string>(column);
  };
  if (std::ranges::any_of(options.columns, is_name)) {
    outline.header = header_by_names(sample, options);
  } else if (!sample.has_data()) {
    throw no_numbers(sample);
  } else if (options.skip) {
    outline.header = skipped_header(sample);
  } else {
    outline.header = header_by_place(sample, options);
    if (outline.header.size() == 0) find_numbered_header(outline, sample, file);
  }
  outline.first_line = !sample.data().empty()
                           ? sample.data()[0].line
                           : std::max(outline.header.line, options.skip.value_or(0)) + 1;
  outline.width = outline.header.width();
  if (sample.has_data()) {
    outline.width = std::clamp(outline.width, sample.width, sample.rows[sample.model].size());
  }
  pick_columns(outline, sample, options.columns);
  return outline;
}

}  // namespace kerndock::formats::tables
