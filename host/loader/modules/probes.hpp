#pragma once

#include "loader/modules/source_module.hpp"

// Lines added after a source, which take the address of each kernel and variable that a job names.
// That instantiates templates, and leaves each mangled name and full type in the PTX, even for
// extern "C", in the same way with either compiler.
namespace kerndock::loader {

/// The file that the compiler's messages give for those lines. Line n is about the nth name.
inline constexpr std::string_view probe_file = "names in the job";

std::vector<std::string> probed_names(const ModuleRequest& request);
std::string probe_source(const std::vector<std::string>& names);
std::map<std::string, Resolved> read_probes(std::string_view ptx,
                                            const std::vector<std::string>& names);

}  // namespace kerndock::loader
