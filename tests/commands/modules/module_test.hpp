#pragma once

#include <fmt/core.h>

#include "support/command.hpp"

namespace kerndock::test {

class ModuleTest : public DeviceTest {
 protected:
  /// A source that ends with this text goes to nvcc, since NVRTC cannot compile it.
  static constexpr std::string_view host_code =
      "\n#include <new>\nint main() { delete new int; }\n";

  /// Runs one block of four threads over "x", which starts as float32 0, 1, 2, 3. `step` holds the
  /// step's other keys, and `rest` the job's.
  Outcome run_step(std::string_view step, std::string_view rest = R"("vars": {})",
                   std::vector<std::string> more = {}) const {
    return run_job(
        fmt::format(R"({{"buffers": {{"x": {{"dtype": "float32", "values": [0, 1, 2, 3]}}}},
                                   "steps": [{{"launch": {{"grid": 1, "block": 4}}, {}}}], {}}})",
                    step, rest),
        std::move(more));
  }

  static std::string x_equals(std::string_view expression) {
    return fmt::format(R"("checks": [{{"buffer": "x", "equals": "{}"}}])", expression);
  }
};

}  // namespace kerndock::test
