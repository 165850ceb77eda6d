#include "cases/groups.hpp"

namespace kerndock::differential {

std::span<const Group> groups() {
  static constexpr Group all[] = {
      {"integer_arithmetic", integer_arithmetic},
      {"carry_chains", carry_chains},
      {"logic_and_shifts", logic_and_shifts},
      {"bit_fields", bit_fields},
      {"integer_comparisons", integer_comparisons},
      {"selections_and_moves", selections_and_moves},
      {"literals_and_special_registers", literals_and_special_registers},
      {"float_arithmetic", float_arithmetic},
      {"double_arithmetic", double_arithmetic},
      {"half_arithmetic", half_arithmetic},
      {"bfloat16_arithmetic", bfloat16_arithmetic},
      {"float_comparisons", float_comparisons},
      {"half_comparisons", half_comparisons},
      {"approximations", approximations},
      {"integer_to_integer", integer_to_integer},
      {"integer_to_float", integer_to_float},
      {"float_to_integer", float_to_integer},
      {"float_to_float", float_to_float},
      {"atomics", atomics},
      {"memory_reductions", memory_reductions},
      {"shuffles", shuffles},
      {"votes_and_reductions", votes_and_reductions},
      {"barriers", barriers},
      {"loads_and_stores", loads_and_stores},
      {"generic_loads_and_stores", generic_loads_and_stores},
      {"read_only_loads", read_only_loads},
      {"memory_qualifiers", memory_qualifiers},
      {"asynchronous_copies", asynchronous_copies},
      {"matrix_loads", matrix_loads},
      {"mma_products", mma_products},
      {"wmma_products", wmma_products},
      {"straight_programs", straight_programs},
      {"branching_programs", branching_programs},
      {"memory_programs", memory_programs},
      {"barrier_programs", barrier_programs},
      {"calls", calls},
      {"data", data},
      {"maths", maths},
      {"waiting", waiting},
      {"cooperative_groups", cooperative_groups},
      {"cub_primitives", cub_primitives},
      {"wmma_api", wmma_api},
  };
  return all;
}

}  // namespace kerndock::differential
