#pragma once

#include <string_view>

#include "harness/case.hpp"
#include "harness/random.hpp"

namespace kerndock::differential {

/// Moves one column of a case's input into a named domain: to where the result is defined, or to
/// values that random bits would seldom give, such as a valid lane number.
void restrict_operand(Case& test, size_t column, std::string_view domain, Random& random);

}  // namespace kerndock::differential
