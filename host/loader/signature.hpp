#pragma once

#include "core/error.hpp"
#include "loader/op_call.hpp"

// Checks a caller's arguments against an op's table. Errors start with the argument's place.
namespace kerndock::loader {

/// Returns the first of the op's variants whose dtypes fit the tensors.
size_t choose_variant(const Op& op, std::span<const ArgumentBinding> given);

/// Checks the inputs' ranks, and that an elementwise op's inputs have one shape. Refuses one buffer
/// as two outputs, or as an input and an output unless the op works in place.
void check_tensors(const Op& op, std::span<const ArgumentBinding> given);

/// Returns a parameter's value, or its default, in the variant's dtype. Refuses a value outside the
/// parameter's range.
kerndock_number parameter_value(const Op& op, const Arg& arg, size_t variant,
                                const ArgumentBinding& given);

/// Returns the value of a parameter that is text, or its default.
std::string parameter_text(const Op& op, const Arg& arg, const ArgumentBinding& given);

/// Says what an argument takes, such as "a list of tensors (float32, float64)".
std::string what_it_takes(const Arg& arg);

/// Returns the error for an argument that is given something of the wrong kind, such as "a list".
Error wrong_kind(const Op& op, const Arg& arg, std::string_view place, std::string_view given);

/// Returns the error for a tensor of an elementwise op that is not shaped like the tensor `other`.
Error shapes_differ(const Op& op, const ArgumentBinding& given, const Shape& shape,
                    const ArgumentBinding& other, const Shape& other_shape);

}  // namespace kerndock::loader
