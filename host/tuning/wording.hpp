#pragma once

#include <string>
#include <string_view>

// What the terminal and the pages say alike.
namespace kerndock::tuning {

/// To four digits, in the unit that suits it.
std::string time_text(double ms);

/// "did not compile", for an outcome's name.
std::string_view outcome_text(std::string_view name);

}  // namespace kerndock::tuning
