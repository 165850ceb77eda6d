#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/dim3.hpp"
#include "harness/type.hpp"

namespace kerndock::differential {

/// A table with a row for each thread and a 64-bit cell for each value, stored column by column.
using Table = std::vector<uint64_t>;

/// How far the GPU's float and emu's may be apart. Either bound suffices.
struct Tolerance {
  uint64_t ulps = 0;
  double absolute = 0;

  bool is_exact() const { return ulps == 0 && absolute == 0; }
};

struct Column {
  std::string name;
  const Type* type;
  Tolerance tolerance;
  /// PTX does not say which zero comes of clamping, or of a matrix product.
  bool zero_has_sign = true;
  /// PTX does not say whether .ftz flushes a result that only its rounding lifts to the least
  /// normal number.
  bool may_flush_least_normal = false;
};

/// The size of a kernel's zeroed working memory.
inline constexpr size_t scratch_bytes = size_t{128} << 10;

/// What a kernel asks of the device.
struct Target {
  /// 80, or 90 for the instructions of sm_86 to sm_90a.
  int capability = 80;
  uint32_t cluster_blocks = 1;
};

inline constexpr Target hopper{90};

/// One launch of `kernel(const uint64_t* operands, uint64_t* results, void* scratch)`, in a module
/// loaded for it alone. The results start as zeros.
struct Case {
  std::string name;
  std::string ptx;
  std::string kernel = "test";
  /// What a failure quotes: the instructions under test, or where to find them.
  std::string excerpt;
  /// Compiled PTX differs from one compiler to the next, while its results do not.
  bool is_compiled = false;
  /// Whether the GPU's driver may optimise the PTX.
  bool optimise = true;
  Target target;
  Dim3 grid;
  Dim3 block;
  uint32_t dynamic_shared = 0;
  std::vector<Column> operands;
  std::vector<Column> results;
  Table input;
  /// If not empty, a fourth argument, passed by value.
  std::vector<uint64_t> by_value;

  size_t rows() const { return grid.count() * block.count(); }
  size_t result_cells() const { return rows() * results.size(); }
};

using Cases = std::vector<Case>;

}  // namespace kerndock::differential
