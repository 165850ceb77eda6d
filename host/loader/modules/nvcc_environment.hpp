#pragma once

#include <map>

#include "loader/modules/flags.hpp"

// The environment variables that change what nvcc and its host compiler do.
namespace kerndock::loader {

/// `flags` with the options that NVCC_PREPEND_FLAGS and similar variables add.
CompilerFlags with_nvcc_environment(const CompilerFlags& flags, const Observer& observer);

/// Empty values for those variables, so that nvcc does not read their options a second time.
std::map<std::string, std::string> without_nvcc_environment();

/// Those variables that are set whose text nvcc copies into the commands of its tools.
std::map<std::string, std::string> nvcc_tool_variables();

/// Those variables that are set which the host compiler reads itself.
std::map<std::string, std::string> host_compiler_variables();

/// The folders that CPATH and similar variables add to the host compiler's search.
std::vector<std::filesystem::path> host_compiler_folders();

/// The files that may be the host compiler which nvcc runs with these flags.
std::vector<std::filesystem::path> host_compiler_files(const CompilerFlags& flags);

}  // namespace kerndock::loader
