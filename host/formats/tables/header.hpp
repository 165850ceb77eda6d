#pragma once

#include <span>

#include "formats/formats.hpp"
#include "formats/tables/rows.hpp"

// The rules that tell a header from the notes above it and the data below it.
namespace kerndock::formats::tables {

/// Whether a row has a word and nothing like a number, as a title or a header does.
bool is_text(const Row& row);

/// Whether `row` could be the header of `data`: it is text, and lacks no name above a number. The
/// first column is exempt, because pandas and R leave their row names without one.
bool names_numbers_of(const Row& row, const Row& data);

/// Returns the index of the first row with numbers below any title, notes and header, or the size
/// if there is none. A doubtful row counts as data, so that it is refused and not lost.
size_t find_first_numbers(std::span<const Row> rows, char separator);

/// Returns the last of `rows` that has all the names among `columns`. It is an error if none has.
const Row& find_named_header(std::span<const Row* const> rows, const std::vector<Column>& columns);

/// Returns the index of the column with this name. Letter case counts only where it tells two names
/// apart.
size_t index_of(const Row& header, const std::string& name);

/// What a first row of numbers is. pandas writes 0,1,2 above columns that have no names.
enum class FirstRow { data, header, either };

/// Decides whether a first row of numbers is a header. A row that counts from 0 is one if a column
/// below it has its whole numbers written like 2.0, since no program would then write the first as
/// 1. It is also one if it has the empty corner that pandas leaves above its index.
FirstRow judge_first_row(const Row& first, const platform::InputFile& file, char separator);

}  // namespace kerndock::formats::tables
