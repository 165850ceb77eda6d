#pragma once

#include <string>
#include <string_view>

#include "job/space.hpp"

// T1, the input format that GPU auto-tuners share. Errors start with the place, and leave naming
// the file to the caller.
namespace kerndock::tuning {

/// Whether the text is a T1 document rather than a job. Text that is not JSON is an error.
bool is_t1(std::string_view text);

/// Makes the space from the parameters and the conditions alone, so it needs no kernel source.
job::Space t1_space(std::string_view text);

/// Translates a T1 document into the text of a job with one `module` step that has a `tune` key.
/// Its paths are relative to the T1 file's folder.
std::string t1_job(std::string_view text);

}  // namespace kerndock::tuning
