#pragma once

#include "formats/format.hpp"

// Numbers as text: CSV, TSV, and columns with spaces between them. They differ only in their usual
// separator, and a reader takes any separator under any of the extensions.
namespace kerndock::formats::tables {

inline constexpr uint64_t max_table_bytes = uint64_t{8} << 30;

/// Rows x columns, of float64 unless the options say otherwise. All of it is kept in memory.
SourcePtr read_table(const platform::InputFile& file, const ReadOptions& options,
                     char usual_separator);

/// The warning to give if `source` is a table whose file could also be read another way. It is
/// empty for any other source.
std::string doubt_about(const Source& source);

void check_table(std::span<const Array> arrays);

/// The arrays stand side by side. There is a header if they are several, or name their columns.
void write_table(platform::OutputFile& file, std::span<const Array> arrays,
                 platform::ThreadPool& pool, char usual_separator);

}  // namespace kerndock::formats::tables
