#pragma once

#include "cli/session.hpp"

namespace kerndock::cli {

/// Prints a job's report, and its error to standard error.
void show_report(const Session& session, const Json& report);

std::string check_line(const Json& check);
/// " n=100 m=2"
std::string settings_text(const Json& settings);
/// "tuned: BLOCK=128"
std::string config_text(const Json& step);
/// The device of a bench or tune result, with a warning if it is emu.
std::string measured_on(const Json& device);

}  // namespace kerndock::cli
