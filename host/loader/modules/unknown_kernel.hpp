#pragma once

#include "core/error.hpp"
#include "loader/modules/includes.hpp"

namespace kerndock::loader {

/// Lists the kernels that there are.
Error unknown_kernel(const std::string& name, const std::vector<std::string>& known);

/// Throws if a source has no such kernel or variable, or if the name leaves open which is meant.
/// If it returns, the name is good and the compiler's own message says the rest.
void refuse_unknown(const std::string& name, bool is_kernel, std::string_view ptx,
                    const Sources& sources);

}  // namespace kerndock::loader
