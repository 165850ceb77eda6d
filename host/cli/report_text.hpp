#pragma once

#include "cli/session.hpp"

// A job's report as text for people, and the phrases that other commands share with it.
namespace kerndock::cli {

/// Prints a job's report to standard output, and its error to standard error.
void show_report(const Session& session, const protocol::JobReport& report);

std::string check_line(const results::CheckReport& check);
/// Formats vars as " m=2 n=100", to follow the name of a job or a step.
std::string settings_text(const protocol::Vars& settings);
/// Formats a step's configuration as "tuned: BLOCK=128".
std::string config_text(const Config& config, bool is_tuned);
/// Names the device of a bench or tune result, with a warning if it is emu.
std::string measured_on(const protocol::MeasuredDevice& device);

}  // namespace kerndock::cli
