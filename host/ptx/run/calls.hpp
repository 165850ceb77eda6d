#pragma once

#include "ptx/run/block.hpp"

namespace kerndock::ptx {

/// Moves the running group, which stands at a call, into the callee. `pointer` is the callee's
/// address if the call is indirect.
void enter_call(Block& block, uint64_t pointer);

/// Returns the running group to the instruction after its call.
void leave_call(Block& block);

}  // namespace kerndock::ptx
