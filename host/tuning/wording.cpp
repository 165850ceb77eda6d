#include "tuning/wording.hpp"

#include <fmt/core.h>

namespace kerndock::tuning {

std::string time_text(double ms) {
  if (ms >= 1000) return fmt::format("{:.4g} s", ms / 1000);
  return ms >= 1 ? fmt::format("{:.4g} ms", ms) : fmt::format("{:.4g} us", ms * 1000);
}

std::string_view outcome_text(std::string_view name) {
  if (name == "compile") return "did not compile";
  if (name == "runtime") return "failed to run";
  if (name == "correctness") return "gave a wrong result";
  return name == "timeout" ? "timed out" : name;
}

}  // namespace kerndock::tuning
