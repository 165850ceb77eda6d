#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>

namespace kerndock::differential {

/// A state space, reached by its own addresses or by generic ones.
struct Space {
  std::string_view name;
  bool is_generic = false;

  /// What an instruction says to reach it: ".shared", or nothing.
  std::string qualifier() const { return is_generic ? "" : fmt::format(".{}", name); }

  /// Ends the name of a case with generic addresses, whose instructions do not name the space.
  std::string remark() const { return is_generic ? fmt::format(" in {}", name) : ""; }

  /// Instructions that leave the address of the scaffold's memory in %d0.
  std::string base() const {
    return is_generic ? fmt::format("cvta.{0}.u64 %d0, %{0}; ", name)
                      : fmt::format("mov.u64 %d0, %{}; ", name);
  }
};

/// The memory that a block's threads share.
inline constexpr Space common_spaces[] = {
    {"global"}, {"shared"}, {"global", true}, {"shared", true}};

}  // namespace kerndock::differential
