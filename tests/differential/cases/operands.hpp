#pragma once

#include <vector>

#include "harness/case.hpp"
#include "harness/random.hpp"

namespace kerndock::differential {

/// Fills a table: first with edge values (each for one operand, pairs of them for several), then
/// with random ones, some related to the operands before them so that they tie or cancel.
Table make_operands(const std::vector<Column>& operands, size_t rows, Random& random);

}  // namespace kerndock::differential
