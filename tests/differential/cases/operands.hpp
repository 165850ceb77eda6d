#pragma once

#include <string>
#include <vector>

#include "harness/case.hpp"
#include "harness/random.hpp"

namespace kerndock::differential {

/// Fills the input of a case whose shape and operands are set. Edge values come first (each of them
/// for one operand, pairs of them for several), and then random ones, some related to the operands
/// before them so that they tie or cancel. An operand that has a name in `domains` is then moved
/// into that domain; see restrict_operand().
void fill_input(Case& test, Random& random, const std::vector<std::string>& domains = {});

}  // namespace kerndock::differential
