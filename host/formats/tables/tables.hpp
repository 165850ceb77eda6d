#pragma once

#include "formats/format.hpp"

// Tables are numbers as text: CSV, TSV, and columns with spaces between them. The three formats
// differ only in their usual separator, and the reader takes any separator under any extension.
//
// Tables come from spreadsheets and instruments, with titles, notes and totals around the numbers.
// The reader works out what it can, and refuses the rest with the option that would settle it. It
// never drops in silence a line that could be data. For example:
//
//   1  Pump test
//   2  time;flow
//   3  0,5;12
//   4  1,0;14
//   5  Total;26
//
// The reader goes through such a file in three passes, of which only the last reads all of it.
//
//   1. find_separator() in rows.hpp lets the first lines vote, and finds ";".
//   2. find_outline() in outline.hpp samples the first rows. Line 3 is the first with numbers, so
//      the table is two cells wide. Line 2 fits above it and is the header, and line 1 is a title.
//   3. read_table() converts the cells from line 3 on, with cells.hpp. Line 5 is refused, with the
//      advice to give "rows": 2.
namespace kerndock::formats::tables {

inline constexpr uint64_t max_table_bytes = uint64_t{8} << 30;

/// Reads a whole table into memory, as an array shaped [rows, columns]. Its dtype is float64 unless
/// the options give another.
SourcePtr read_table(const platform::InputFile& file, const ReadOptions& options,
                     char usual_separator);

/// Returns the warning to give if `source` is a table whose file could also be read another way.
/// For any other source the text is empty.
std::string doubt_about(const Source& source);

/// Refuses arrays that cannot be written as one table.
void check_table(std::span<const Array> arrays);

/// Writes the arrays side by side. There is a header if they are several, or if they name their
/// columns.
void write_table(platform::OutputFile& file, std::span<const Array> arrays,
                 platform::ThreadPool& pool, char usual_separator);

}  // namespace kerndock::formats::tables
