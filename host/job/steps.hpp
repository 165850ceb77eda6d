#pragma once

#include "job/node.hpp"

namespace kerndock::job {

std::vector<Step> parse_steps(const Node& list);

/// Reads the keys "defines", "include_dirs" and "options" of a step or of the job.
CompileOptions parse_compile_options(const Node& object);

Var parse_var(const std::string& name, const Node& node);

}  // namespace kerndock::job
