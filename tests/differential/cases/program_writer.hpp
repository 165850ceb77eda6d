#pragma once

#include <string>

#include "harness/random.hpp"

namespace kerndock::differential {

inline constexpr int program_operands = 4;
inline constexpr int program_registers = 8;

struct Features {
  int depth = 0;  // of branches and loops; at most 4
  bool memory = false;
  bool barriers = false;
};

struct Program {
  std::string functions;
  std::string body;
};

/// A random program for wrap_in_kernel that ends, has no race, and reads nothing that it has not
/// written. With memory, its block may have at most 256 threads.
Program write_program(const Features& features, uint64_t threads, Random& random);

}  // namespace kerndock::differential
