#pragma once

#include "cli/session.hpp"

namespace kerndock::cli {

/// Prints a job's report, and its error to standard error.
void show_report(const Session& session, const Json& report);

}  // namespace kerndock::cli
