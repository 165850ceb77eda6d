#pragma once

#include <filesystem>
#include <string>

namespace kerndock::platform {

/// Returns a name of an existing file or folder that reads the same in every code page. On Windows,
/// a name beyond ASCII is replaced by its short form, if the disk keeps those.
#ifdef _WIN32
std::string narrow_name(const std::filesystem::path& path);
#else
inline std::string narrow_name(const std::filesystem::path& path) { return path.string(); }
#endif

}  // namespace kerndock::platform
