#pragma once

#include <cstdint>
#include <string_view>

#include "ptx/code/lanes.hpp"
#include "ptx/syntax/type.hpp"

namespace kerndock::ptx {

class Decoder;

/// The type of a matrix's elements.
struct ElementType {
  std::string_view name;
  uint32_t bits;
  Type type;  // which tells how to read the bits

  Type register_type() const { return bits == 64 ? Type::b64 : Type::b32; }
  uint32_t per_register() const { return bits >= 32 ? 1 : 32 / bits; }
};

struct MatrixShape {
  uint32_t m;
  uint32_t n;
  uint32_t k;
};

/// The layout of a matrix in a warp's registers. B is described as its transpose, so that the rows
/// of both factors run along k.
///
/// The matrix is cut into tiles of 8 rows, which are numbered downward first. Four lanes share a
/// row of a tile, and each holds `run` consecutive elements of it. Registers beyond the last tile
/// repeat the first ones.
struct Fragment {
  /// mma.m8n8k4 on halves does four products at once, in a layout of its own.
  enum class Layout { tiles, quads_by_row, quads_by_column, quads_of_floats };

  struct Place {
    uint32_t row;
    uint32_t column;
  };

  static Fragment factor(const ElementType& element, uint32_t rows, uint32_t columns) {
    return {element, rows, columns, element.per_register()};
  }

  static Fragment accumulator(const ElementType& element, uint32_t rows, uint32_t columns) {
    return {element, rows, columns, 2};
  }

  uint32_t per_lane() const { return rows * columns / warp_size; }
  uint32_t distinct_registers() const { return per_lane() / element.per_register(); }
  bool is_whole() const { return columns % (4 * run) == 0 || layout != Layout::tiles; }

  Place place_of(uint32_t lane, uint32_t index) const {
    if (layout == Layout::tiles) {
      const uint32_t tile = index / run;
      return {tile % (rows / 8) * 8 + lane / 4,
              (tile / (rows / 8) * 4 + lane % 4) * run + index % run};
    }
    const uint32_t first = lane / 4 % 4 * 8 + lane / 16 * 4;
    if (layout == Layout::quads_by_row) return {first + lane % 4, index};
    if (layout == Layout::quads_by_column) return {first + index, lane % 4};
    return {first + (lane & 1) + (index & 2), (index & 4) + (lane & 2) + (index & 1)};
  }

  ElementType element;
  uint32_t rows;
  uint32_t columns;
  uint32_t run;
  Layout layout = Layout::tiles;
};

MatrixShape take_shape(Decoder& d);

/// Takes the first of the statement's element types.
const ElementType& take_element_type(Decoder& d);

/// Decodes `wmma.mma`, after its .mma has been taken.
void decode_wmma_product(Decoder& d);

}  // namespace kerndock::ptx
