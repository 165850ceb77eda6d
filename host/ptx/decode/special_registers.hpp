#pragma once

#include "ptx/decode/decoder.hpp"

namespace kerndock::ptx {

/// The value of `%tid.x` or another of its sort; nothing if there is none of that name.
std::optional<Operand> special_register(Decoder& decoder, std::string_view name);

}  // namespace kerndock::ptx
