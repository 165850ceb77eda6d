#include "emu.hpp"

#include <algorithm>

#include "harness/compare.hpp"
#include "ptx/module.hpp"

namespace kerndock::differential {

Table run_on_emu(const Case& test, platform::ThreadPool& pool) {
  ptx::Memory memory;
  const auto allocate_table = [&](size_t cells, const char* label) {
    const size_t bytes = std::max<size_t>(cells, 1) * sizeof(uint64_t);
    return reinterpret_cast<uint64_t*>(memory.allocate(bytes, {label, sizeof(uint64_t)}));
  };
  uint64_t* input = allocate_table(test.input.size(), "operands");
  uint64_t* output = allocate_table(test.result_cells(), "results");
  std::byte* scratch = memory.allocate(scratch_bytes, {"scratch"});
  std::copy(test.input.begin(), test.input.end(), input);

  std::vector<uint64_t> by_value = test.by_value;
  void* arguments[] = {&input, &output, &scratch, by_value.data()};
  const std::string_view units[] = {test.ptx};
  ptx::Module module(units, memory);
  ptx::Launch launch{test.grid, test.block, test.dynamic_shared, arguments};
  launch.capability = test.target.capability;
  module.launch(test.kernel, launch, pool);
  return defined_part(test, Table(output, output + test.result_cells()));
}

}  // namespace kerndock::differential
