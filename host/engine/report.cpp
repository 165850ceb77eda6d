#include "engine/report.hpp"

#include <algorithm>

namespace kerndock::engine {

int Report::exit_status() const {
  if (error) return static_cast<int>(error->kind());
  const auto failed = [](const CheckReport& check) { return !check.failure.empty(); };
  return !failure.empty() || !findings.empty() || std::ranges::any_of(checks, failed) ? 1 : 0;
}

}  // namespace kerndock::engine
