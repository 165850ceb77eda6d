#pragma once

#include <string>
#include <string_view>

#include "protocol/measurements.hpp"

// Phrases that the pages and the terminal share.
namespace kerndock::pages {

/// Formats a time to four digits, in the unit that suits it.
std::string time_text(double ms);

/// Says what a candidate did, such as "did not compile".
std::string_view outcome_text(protocol::Outcome outcome);

}  // namespace kerndock::pages
