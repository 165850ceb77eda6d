#pragma once

#include <vector>

#include "ptx/link/linker.hpp"

namespace kerndock::ptx {

/// The functions and shared variables that a kernel can reach. They are found by reading names,
/// without decoding any instruction.
struct Reach {
  std::vector<Symbol> pointed_to;  // the functions that a call through a pointer may enter
  std::vector<Variable> shared;    // static shared variables
  std::vector<Variable> dynamic;   // the names of dynamic shared memory

  size_t static_shared() const;
};

Reach reach_of(const Linker& linker, const Symbol& kernel);

}  // namespace kerndock::ptx
