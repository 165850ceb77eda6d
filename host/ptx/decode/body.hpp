#pragma once

#include "ptx/decode/program_builder.hpp"

namespace kerndock::ptx {

/// Turns a function's text into code that is ready to run.
void decode_body(ProgramBuilder& builder, const Symbol& function, Code& code);

}  // namespace kerndock::ptx
