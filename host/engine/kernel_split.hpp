#pragma once

#include "engine/action.hpp"

// A module step's "split" key. Within such a step, size() and shape() speak of the part, except
// inside a subscript, which always picks an element of the whole buffer.
namespace kerndock::engine {

/// The rows that the step's split buffers have.
size_t split_rows(const job::Split& split, const Buffers& buffers);

/// The names that the step asks for, with their values for a part that starts at `first_row`.
Locals split_locals(const job::Split& split, size_t first_row, size_t total_rows);

/// Gives each operand its role, and refuses a buffer whose writes would be lost.
void assign_roles(const job::Split& split, std::vector<Operand>& operands);

/// The buffers with the shapes that one part sees. Their elements are not to be read.
Buffers part_of(const Buffers& whole, const job::Split& split, size_t rows);

}  // namespace kerndock::engine
