#pragma once

#include <span>
#include <string_view>

#include "harness/case.hpp"

namespace kerndock::differential {

/// The cases of one test and one fixture file.
struct Group {
  std::string_view name;
  Cases (*make)();
};

std::span<const Group> groups();

// integer_forms.cpp
Cases integer_arithmetic();
Cases carry_chains();
Cases logic_and_shifts();
Cases bit_fields();
Cases integer_comparisons();
Cases selections_and_moves();
Cases literals_and_special_registers();

// float_forms.cpp
Cases float_arithmetic();
Cases double_arithmetic();
Cases half_arithmetic();
Cases bfloat16_arithmetic();
Cases float_comparisons();
Cases half_comparisons();
Cases approximations();

// conversion_forms.cpp
Cases integer_to_integer();
Cases integer_to_float();
Cases float_to_integer();
Cases float_to_float();

// atomic_forms.cpp
Cases atomics();
Cases memory_reductions();

// warp_forms.cpp
Cases shuffles();
Cases votes_and_reductions();
Cases barriers();

// memory_forms.cpp
Cases loads_and_stores();
Cases generic_loads_and_stores();
Cases read_only_loads();
Cases memory_qualifiers();
Cases asynchronous_copies();

// matrix_forms.cpp
Cases matrix_loads();
Cases mma_products();
Cases wmma_products();

// hopper_forms.cpp
Cases newer_arithmetic();
Cases newer_conversions();
Cases newer_atomics();
Cases newer_warp_matrices();
Cases warpgroup_products();
Cases bulk_copies();
Cases clusters();

// programs.cpp
Cases straight_programs();
Cases branching_programs();
Cases memory_programs();
Cases barrier_programs();

// compiled.cpp
Cases calls();
Cases data();
Cases maths();
Cases waiting();
Cases cooperative_groups();
Cases cub_primitives();
Cases wmma_api();

}  // namespace kerndock::differential
