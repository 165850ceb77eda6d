#pragma once

#include <fmt/core.h>

#include "support/command.hpp"

namespace kerndock::test {

class InspectionTest : public CommandTest {
 protected:
  static std::string example(const std::string& name) {
    return (source_folder() / "configs" / name).string();
  }

  /// Writes job.json, which runs `k(const T* x, T* out)` on 4096 elements each, with x[i] = i. The
  /// kernel's body starts on line 3 of k.cu, and has the thread's number in `i`.
  void write_kernel(std::string_view body, std::string_view launch = R"("grid": 2, "block": 64)",
                    std::string_view dtype = "float32", std::string_view before = "") const {
    const std::map<std::string_view, std::string_view> c_types{
        {"float16", "__half"}, {"float32", "float"}, {"float64", "double"}};
    scratch.write("k.cu",
                  fmt::format("#include <cuda_fp16.h>\n{} using T = {}; __global__ void k("
                              "const T* x, T* out) {{ const int i = blockIdx.x * blockDim.x "
                              "+ threadIdx.x;\n{}\n}}\n",
                              before, c_types.at(dtype), body));
    scratch.write("job.json", fmt::format(R"({{
      "buffers": {{"x": {{"dtype": "{1}", "shape": [4096], "fill": "i"}},
                  "out": {{"dtype": "{1}", "shape": [4096], "fill": 0}}}},
      "steps": [{{"module": "k.cu", "kernel": "k", "args": ["x", "out"], "launch": {{{0}}}}}]}})",
                                          launch, dtype));
  }
};

}  // namespace kerndock::test
