#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kerndock {

enum class FindingKind {
  race,
  out_of_bounds,
  misaligned,
  uninitialized,
  divergent_barrier,
  const_write
};

/// The enumerator's own spelling, which reports use.
std::string_view to_string(FindingKind kind);

/// A fault that a sanitizer has found in a kernel or a step.
struct Finding {
  FindingKind kind = FindingKind::race;
  /// The source file. For PTX without line information it is "PTX", and the line is the PTX's.
  std::string file;
  /// Zero if the finding has no line.
  int line = 0;
  std::string message;
};

/// Adds to `all` those findings of `more` that it does not have yet. Streams and ranks find the
/// same fault on different rows, so a finding is identified by its kind and its line in the source.
/// Its message counts only if it has no line.
void merge_findings(std::vector<Finding>& all, const std::vector<Finding>& more);

}  // namespace kerndock
