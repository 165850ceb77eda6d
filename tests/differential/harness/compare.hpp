#pragma once

#include <string>
#include <string_view>

#include "harness/case.hpp"

namespace kerndock::differential {

/// The most rows that one failure lists.
inline constexpr size_t rows_shown = 6;

/// Erases what PTX leaves open: a NaN's sign and payload, and what a Column says besides.
Table defined_part(const Case& test, Table results);

/// Returns a text such as "thread 3 of block 0: in0 = 0x1, in1 = 0x2".
std::string describe_row(const Case& test, size_t row);

/// Returns an empty text if the tables agree, and otherwise the operands and both answers of the
/// first rows that differ. Both tables come from defined_part().
std::string differences(const Case& test, const Table& gpu, const Table& other,
                        std::string_view other_name);

}  // namespace kerndock::differential
