#pragma once

#include <array>
#include <vector>

#include "expr/operation.hpp"

namespace kerndock::expr {

/// Room for integer operands that are turned into doubles.
using Spare = std::array<std::vector<double>, 2>;

/// Applies an operation to `count` pairs of values. An integer result must fit int64, or uint64
/// as well if `wide`.
void apply(const Operation& operation, const Column& left, const Column& right, size_t count,
           bool wide, Column& results, Spare& spare);

}  // namespace kerndock::expr
