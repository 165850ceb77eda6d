#pragma once

#include "formats/tables/outline.hpp"

namespace kerndock::formats::tables {

/// The rows that were read before one failed.
struct RowsAbove {
  size_t count = 0;
  bool are_labelled = false;  // the first of them starts with a word
  bool end_in_gap = false;    // a blank line or bare separators follow them
};

/// Lines to add to the error about a row that may be no part of the table. They give the `skip` or
/// the `rows` that leaves it out. The rows below it decide which of the two, so that a user is not
/// led to read an instrument's settings, or half of a table, as the data.
std::string advise_on(const Row& failed, const RowsAbove& above, const Outline& outline,
                      const platform::InputFile& file);

}  // namespace kerndock::formats::tables
