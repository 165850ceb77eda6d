#pragma once

#include "pages/common.hpp"

namespace kerndock::pages {

/// Draws each step's time and rate against each swept var, with a curve for each setting of the
/// other vars. The markup is empty if nothing was swept.
Html sweep_charts(const protocol::BenchResult& result);

}  // namespace kerndock::pages
