#include "core/finding.hpp"

#include <algorithm>

namespace kerndock {

std::string_view to_string(FindingKind kind) {
  constexpr std::string_view names[] = {"race",          "out_of_bounds",     "misaligned",
                                        "uninitialized", "divergent_barrier", "const_write"};
  return names[static_cast<size_t>(kind)];
}

void merge_findings(std::vector<Finding>& all, const std::vector<Finding>& more) {
  for (const Finding& finding : more) {
    const auto is_same = [&](const Finding& known) {
      return finding.kind == known.kind && finding.file == known.file &&
             finding.line == known.line && (finding.line != 0 || finding.message == known.message);
    };
    if (std::ranges::none_of(all, is_same)) all.push_back(finding);
  }
}

}  // namespace kerndock
