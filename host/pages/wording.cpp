#include "pages/wording.hpp"

#include <fmt/core.h>

#include <array>

namespace kerndock::pages {

std::string time_text(double ms) {
  if (ms >= 1000) return fmt::format("{:.4g} s", ms / 1000);
  return ms >= 1 ? fmt::format("{:.4g} ms", ms) : fmt::format("{:.4g} us", ms * 1000);
}

std::string_view outcome_text(protocol::Outcome outcome) {
  constexpr std::array texts{"correct", "did not compile", "failed to run", "gave a wrong result",
                             "timed out"};
  return texts.at(static_cast<size_t>(outcome));
}

}  // namespace kerndock::pages
