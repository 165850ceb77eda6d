#include "results/report.hpp"

#include <algorithm>

namespace kerndock::results {

bool outranks(int status, int other) {
  const auto severity = [](int one) { return one == unverified_status ? 1 : 2 * one; };
  return severity(status) > severity(other);
}

std::string_view status_name(int exit_status) {
  if (exit_status == 0) return "passed";
  if (exit_status == unverified_status) return "unverified";
  return exit_status == 1 ? "failed" : "error";
}

int Report::exit_status() const {
  if (error) return static_cast<int>(error->kind());
  const auto failed = [](const CheckReport& check) { return !check.failure.empty(); };
  if (!failure.empty() || !findings.empty() || std::ranges::any_of(checks, failed)) return 1;
  const auto is_unverified = [](const CheckReport& check) { return !check.unverified.empty(); };
  return std::ranges::any_of(checks, is_unverified) ? unverified_status : 0;
}

}  // namespace kerndock::results
