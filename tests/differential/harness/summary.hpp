#pragma once

#include <string>
#include <string_view>

#include "harness/case.hpp"

namespace kerndock::differential {

/// A table of results in about a bit a row. The digest decides; the rest explains a mismatch.
struct Summary {
  uint64_t digest = 0;
  /// All cells XORed. With the digest it gives back the value of a single wrong cell.
  uint64_t folded = 0;
  /// A parity bit for each row, six to a character. It exposes about half of the wrong rows.
  std::string row_marks;
  /// Two characters of each column's digest, which show the columns that are wrong.
  std::string column_marks;
};

Summary summarise(const Case& test, const Table& results);

/// Returns an empty text if `results` have the GPU's digest, and otherwise describes the mismatch.
std::string differences(const Case& test, const Summary& gpu, const Table& results,
                        std::string_view source);

}  // namespace kerndock::differential
