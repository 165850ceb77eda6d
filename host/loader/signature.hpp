#pragma once

#include "loader/op_call.hpp"

// Holds what a caller gives against what an op's table says. Errors start with the place.
namespace kerndock::loader {

/// The first variant whose dtypes fit the tensors.
size_t choose_variant(const Op& op, std::span<const ArgumentBinding> given);

/// Ranks, equal shapes for an elementwise op, and one buffer in two roles.
void check_tensors(const Op& op, std::span<const ArgumentBinding> given);

/// The parameter's value in the variant's dtype, within its range.
kerndock_number parameter_value(const Op& op, const Arg& arg, size_t variant,
                                const ArgumentBinding& given);

}  // namespace kerndock::loader
