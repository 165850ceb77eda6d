#include <csv.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "core/convert.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "formats/growing_file.hpp"
#include "formats/tables/cells.hpp"
#include "formats/tables/tables.hpp"
#include "formats/utf8.hpp"

namespace kerndock::formats::tables {
namespace {

constexpr size_t cells_per_piece = 1 << 16;

size_t rows_of(const Array& array) { return array.type.shape.empty() ? 1 : array.type.shape[0]; }
size_t columns_of(const Array& array) {
  return array.type.shape.size() == 2 ? array.type.shape[1] : 1;
}

/// Returns the separator and the decimal mark that any of the arrays asks for. They must agree.
Dialect dialect_of(std::span<const Array> arrays) {
  Dialect dialect;
  for (const Array& array : arrays) {
    for (const auto member : {&Dialect::separator, &Dialect::decimal}) {
      const std::optional<char> asked = array.options.dialect.*member;
      if (!asked) continue;
      if ((dialect.*member).value_or(*asked) != *asked) {
        throw input_error("its outputs differ in \"separator\" or \"decimal\"; give it once");
      }
      dialect.*member = asked;
    }
  }
  return dialect;
}

void check_names(const Array& array) {
  const std::vector<std::string>& names = array.options.columns;
  if (!names.empty() && names.size() != columns_of(array)) {
    throw input_error("\"columns\" has {}, but {} has {}", plural(names.size(), "name"),
                      to_string(array.type), plural(columns_of(array), "column"));
  }
  for (const std::string& name : names) {
    const auto is_control = [](unsigned char letter) { return letter < ' '; };
    if (name.empty() || std::ranges::any_of(name, is_control) || find_not_utf8(name) != name.npos) {
      throw input_error("a column's name is one line of UTF-8 text, without tabs, and not empty");
    }
  }
}

/// Whether a spreadsheet could take a cell that starts so for anything but text.
bool needs_apostrophe(std::string_view name) {
  const auto first = static_cast<unsigned char>(name.front());
  const bool is_letter = ((first | 32) >= 'a' && (first | 32) <= 'z') || first == '_';
  const bool is_full_width = name.starts_with("\xef\xbc") || name.starts_with("\xef\xbb\xbf");
  return (first < 128 && !is_letter) || is_full_width || resembles_number(name) ||
         marks_missing(name) || name.starts_with("sep=");
}

/// Writes a name as a cell of the header, such that neither a spreadsheet nor Kerndock takes it for
/// a formula or a number.
std::string header_cell(std::string_view name, char separator) {
  std::string text = needs_apostrophe(name) ? "'" : "";
  for (size_t index = 0; index < name.size(); ++index) {
    // A spreadsheet that expects another separator would start a cell here.
    const bool may_start_cell = index > 0 && name[index - 1] != separator &&
                                (name[index - 1] == ';' || name[index - 1] == ',');
    if (may_start_cell && std::string_view("=+-@").find(name[index]) != name.npos) text += '\'';
    text += name[index];
  }
  if (text.find_first_of(std::string("\",; ") + separator) == text.npos) return text;
  std::string quoted(2 * text.size() + 2, '\0');
  quoted.resize(csv_write(quoted.data(), quoted.size(), text.data(), text.size()));
  return quoted;
}

std::string header_of(std::span<const Array> arrays, char separator) {
  if (arrays.size() == 1 && arrays[0].options.columns.empty()) return {};
  std::vector<std::string> cells;
  for (const Array& array : arrays) {
    const WriteOptions& options = array.options;
    for (size_t column = 0; column < columns_of(array); ++column) {
      std::string name = options.buffer;
      if (columns_of(array) > 1) name += fmt::format("_{}", column);
      if (!options.columns.empty()) name = options.columns[column];
      cells.push_back(header_cell(name, separator));
    }
  }
  return join(cells, {&separator, 1}) + '\n';
}

/// Appends an element, with the fewest digits that read back as the same element.
void append_cell(std::string& text, DType dtype, const std::byte* element, char decimal) {
  std::array<char, 32> cell{};
  char* const end = with_element(dtype, [&]<class T>(T) {
    const auto print = [&]<class Value>(Value value) {
      if (std::isnan(value)) value = std::numeric_limits<Value>::quiet_NaN();  // never "-nan"
      return std::to_chars(cell.data(), cell.data() + cell.size(), value).ptr;
    };
    if constexpr (std::is_arithmetic_v<T>) {
      return print(*reinterpret_cast<const T*>(element));
    } else {
      float value = 0;
      convert(dtype, element, DType::float32, &value, 1);
      return print(value);
    }
  });
  if (decimal != '.') std::replace(cell.data(), end, '.', decimal);
  text.append(cell.data(), end - cell.data());
}

std::string text_of_rows(std::span<const Array> arrays, size_t first, size_t count, char separator,
                         char decimal) {
  std::vector<std::vector<std::byte>> elements;
  for (const Array& array : arrays) {
    const size_t columns = columns_of(array);
    auto& bytes = elements.emplace_back(count * columns * size_of(array.type.dtype));
    array.source->read(first * columns, count * columns, bytes.data());
  }
  std::string text;
  for (size_t row = 0; row < count; ++row) {
    for (size_t index = 0; index < arrays.size(); ++index) {
      const DType dtype = arrays[index].type.dtype;
      const size_t columns = columns_of(arrays[index]);
      for (size_t cell = row * columns; cell < (row + 1) * columns; ++cell) {
        append_cell(text, dtype, &elements[index][cell * size_of(dtype)], decimal);
        text += separator;
      }
    }
    text.back() = '\n';
  }
  return text;
}

}  // namespace

void check_table(std::span<const Array> arrays) {
  dialect_of(arrays);
  for (const Array& array : arrays) {
    if (array.type.shape.size() > 2 || columns_of(array) == 0) {
      throw input_error(
          "a table is shaped [rows] or [rows, columns], but this is {}; write a .npy file",
          to_string(array.type));
    }
    if (is_complex(array.type.dtype)) {
      throw input_error("a table cannot hold complex numbers; write a .npy file");
    }
    if (rows_of(array) != rows_of(arrays[0])) {
      throw input_error("\"{}\" has {} and \"{}\" has {}, so they cannot share a table",
                        arrays[0].options.buffer, plural(rows_of(arrays[0]), "row"),
                        array.options.buffer, rows_of(array));
    }
    check_names(array);
  }
}

void write_table(platform::OutputFile& file, std::span<const Array> arrays,
                 platform::ThreadPool& pool, char usual_separator) {
  const Dialect dialect = dialect_of(arrays);
  const char decimal = dialect.decimal.value_or('.');
  const char separator =
      dialect.separator.value_or(decimal == usual_separator ? ';' : usual_separator);
  GrowingFile text(file);
  text.append(header_of(arrays, separator));

  size_t width = 0;
  for (const Array& array : arrays) width += columns_of(array);
  const size_t rows = rows_of(arrays[0]);
  const size_t rows_per_piece = std::max<size_t>(cells_per_piece / std::max<size_t>(width, 1), 1);
  const size_t rows_per_round = rows_per_piece * pool.size();
  for (size_t done = 0; done < rows; done += rows_per_round) {
    std::vector<std::string> pieces(pool.size());
    pool.for_ranges(std::min(rows_per_round, rows - done), rows_per_piece,
                    [&](size_t first, size_t count) {
                      pieces[first / rows_per_piece] =
                          text_of_rows(arrays, done + first, count, separator, decimal);
                    });
    for (const std::string& piece : pieces) text.append(piece);
  }
  text.finish();
}

}  // namespace kerndock::formats::tables
