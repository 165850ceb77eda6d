#include <fmt/core.h>

#include "cases/groups.hpp"
#include "cases/operands.hpp"
#include "cases/program_writer.hpp"
#include "cases/scaffold.hpp"

namespace kerndock::differential {
namespace {

constexpr int programs_in_a_group = 40;

/// Grids and blocks: whole warps and ragged ones, in one, two and three dimensions.
constexpr Dim3 shapes[][2] = {{{2}, {128}},           {{3}, {64}},       {{1}, {256}},
                              {{2, 2}, {8, 8}},       {{2}, {77}},       {{5}, {32}},
                              {{1, 2, 2}, {5, 3, 3}}, {{2}, {16, 2, 3}}, {{7}, {19}}};

Cases programs(std::string_view kind, const Features& features) {
  Cases cases(programs_in_a_group);
  int number = 0;
  for (Case& test : cases) {
    test.name = fmt::format("{} program {}", kind, ++number);
    test.excerpt =
        fmt::format("differential_recorder --ptx FOLDER writes it out, as {}.ptx", number);
    // Driver 580's optimiser gets a lop3 with a repeated operand wrong when an xor follows it.
    test.optimise = false;
    test.grid = shapes[number % std::size(shapes)][0];
    test.block = shapes[number % std::size(shapes)][1];
    if (!features.memory && number % 10 == 0) test.block = {32, 16, 2};
    for (int n = 0; n < program_registers; ++n) {
      if (n < program_operands)
        test.operands.push_back({fmt::format("in{}", n), &type_named("b32")});
      test.results.push_back({fmt::format("out{}", n), &type_named("b32")});
    }
    Random random(test.name);
    fill_input(test, random);
    const Program program = write_program(features, test.block.count(), random);
    wrap_in_kernel(test, program.body, program.functions);
  }
  return cases;
}

}  // namespace

Cases straight_programs() { return programs("straight", {}); }
Cases branching_programs() { return programs("branching", {.depth = 4}); }
Cases memory_programs() { return programs("memory", {.depth = 3, .memory = true}); }

Cases barrier_programs() {
  return programs("barrier", {.depth = 3, .memory = true, .barriers = true});
}

}  // namespace kerndock::differential
