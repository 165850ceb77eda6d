#pragma once

// What differs between the release build and the sanitized one. Tests ask for it here, and never
// have it compiled in, so that both builds can link the same objects of the tests.

#include <string>
#include <string_view>

namespace kerndock::test {

/// Returns the full path of a file or a folder in the build folder.
std::string built(std::string_view relative_path);

/// Returns the linker's -fsanitize options for this build, or nothing if it has no sanitizers.
std::string sanitizer_flags();

}  // namespace kerndock::test
