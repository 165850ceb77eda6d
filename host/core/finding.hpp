#pragma once

#include <optional>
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
  const_write,
  freed,
  wrong_space,
  warp_mask,
  invalid_call,
  byte_count
};

/// The enumerator's own spelling, which reports use.
std::string_view to_string(FindingKind kind);
/// Returns the spellings of all the kinds, in the order of their values.
std::vector<std::string> finding_kind_names();

/// Stands for the source file where PTX has no line information. Lines are then the PTX's own.
inline constexpr std::string_view no_source = "PTX";

/// A fault that a sanitizer has found in a kernel or a step.
struct Finding {
  FindingKind kind = FindingKind::race;
  /// The source file, or `no_source`.
  std::string file;
  /// Zero if the finding has no line.
  int line = 0;
  std::string message;
};

/// A byte of device memory whose value is undefined.
struct UndefinedByte {
  size_t offset = 0;
  /// The read from which a kernel took the value that it stored here, as the start of a finding.
  /// There is none if nothing has written the byte.
  std::optional<Finding> origin;

  /// Returns the finding for a use of the byte, such as `an output reads "y"[3]`.
  Finding finding_for(std::string_view use) const;
};

/// Memory that a step is given, and whether the step may write to it.
struct OperandMemory {
  const std::byte* data = nullptr;
  size_t bytes = 0;
  bool is_written = false;
};

/// Adds to `all` those findings of `more` that it does not have yet. Streams and ranks find the
/// same fault on different rows, so a finding is identified by its kind and its line in the source.
/// Its message counts only if it has no line.
void merge_findings(std::vector<Finding>& all, const std::vector<Finding>& more);

}  // namespace kerndock
