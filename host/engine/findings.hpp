#pragma once

#include <algorithm>
#include <vector>

#include "engine/report.hpp"

namespace kerndock::engine {

/// Adds to `all` those findings of `more` that it does not have yet. Streams and ranks find the
/// same fault on different rows, so a finding is identified by its kind and its line in the source.
/// Its message counts only if it has no line.
inline void merge_findings(std::vector<device::Finding>& all,
                           const std::vector<device::Finding>& more) {
  for (const device::Finding& finding : more) {
    const auto is_same = [&](const device::Finding& known) {
      return finding.kind == known.kind && finding.file == known.file &&
             finding.line == known.line && (finding.line != 0 || finding.message == known.message);
    };
    if (std::ranges::none_of(all, is_same)) all.push_back(finding);
  }
}

}  // namespace kerndock::engine
