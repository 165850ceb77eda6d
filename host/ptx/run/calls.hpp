#pragma once

#include "ptx/run/block.hpp"

namespace kerndock::ptx {

/// Takes the running group, which stands at a call, into the callee.
/// `pointer` is the callee's address if the call does not name it.
void enter_call(Block& block, uint64_t pointer);

/// Takes the running group back to the instruction after its call.
void leave_call(Block& block);

}  // namespace kerndock::ptx
