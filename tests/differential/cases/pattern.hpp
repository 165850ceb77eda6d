#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kerndock::differential {

/// Every text that a pattern stands for. `(a|b|)` is a choice; `(T=a|b)` is a choice that `$T`
/// repeats. Choices do not nest.
std::vector<std::string> expand(std::string_view pattern);

}  // namespace kerndock::differential
