#pragma once

#include <span>

#include "formats/tables/rows.hpp"

namespace kerndock::formats::tables {

/// Whether a row has a word and nothing like a number, as a title or a header does.
bool is_text(const Row& row);

/// Whether `row` could be the header of `data`: it is text, and lacks no name above a number. The
/// first column is exempt, because pandas and R leave their row names without one.
bool names_numbers_of(const Row& row, const Row& data);

/// The index of the first row with numbers, below any title, notes and header; the size if there
/// is none. In doubt a row counts as data, so that it is refused and not lost.
size_t find_first_numbers(std::span<const Row> rows, char separator);

}  // namespace kerndock::formats::tables
