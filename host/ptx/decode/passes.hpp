#pragma once

#include <vector>

#include "ptx/code/program.hpp"

namespace kerndock::ptx {

/// Reorders code so that every branch goes forward but the one that ends each loop. Running the
/// hindmost threads first then joins them wherever their paths meet.
void order_blocks(std::vector<Instruction>& instructions);

/// Moves out of a kernel what need only be computed once a launch, or once a block.
void lift_invariants(Program& program, DecodedFunction& kernel, uint32_t registers);

/// Moves into the steady bank the registers of a kernel that should be the same in all its threads.
void find_steady(Program& program, DecodedFunction& kernel, uint32_t registers);

/// Gives registers their slots, sharing those that are never needed at once, which keeps a block
/// within the cache. A kernel passes its program, for the lifted instructions.
void assign_slots(DecodedFunction& code, uint32_t registers, Program* program);

}  // namespace kerndock::ptx
