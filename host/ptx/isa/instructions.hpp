#pragma once

#include <span>

#include "ptx/decode/decoder.hpp"

namespace kerndock::ptx {

/// Decodes the decoder's statement, or refuses it by name.
void decode_instruction(Decoder& decoder);

/// Loads a function's register parameters, at its start.
void receive_parameters(Decoder& decoder);

/// One row of the instruction set. Rows may share an opcode if they take different types.
struct Rule {
  std::string_view opcode;
  void (*decode)(Decoder&);
  bool (*takes)(Type) = nullptr;  // tests the statement's first type
};

using Rules = std::span<const Rule>;

Rules integer_rules();
Rules logic_rules();
Rules bit_field_rules();
Rules float_rules();
Rules half_rules();
Rules compare_rules();
Rules convert_rules();
Rules move_rules();
Rules load_store_rules();
Rules atomic_rules();
Rules control_rules();
Rules warp_rules();
Rules async_rules();
Rules matrix_move_rules();
Rules matrix_product_rules();
Rules video_rules();

}  // namespace kerndock::ptx
