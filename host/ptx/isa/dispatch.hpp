#pragma once

#include "ptx/code/instruction.hpp"

namespace kerndock::ptx {

#if defined(__GNUC__) && defined(__x86_64__)

template <Handler Body>
[[gnu::target("avx2,fma,bmi,bmi2"),
  gnu::flatten]] void with_avx2(Block& block, const Instruction& instruction, const Lanes& lanes) {
  Body(block, instruction, lanes);
}

inline bool has_avx2() {
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
         __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
}

/// `Body`, compiled for the widest vectors that this processor has.
template <Handler Body>
Handler for_this_processor() {
  return has_avx2() ? with_avx2<Body> : Body;
}

#else

template <Handler Body>
Handler for_this_processor() {
  return Body;
}

#endif

}  // namespace kerndock::ptx
