#pragma once

#include <filesystem>

// A file that needs a name before it is finished would outlast a process that is killed. Each such
// name is noted in the folder for temporary files, for whoever gave the process that folder.
namespace kerndock::platform {

/// An unused, hidden name in `folder`.
std::filesystem::path claim_stray_name(const std::filesystem::path& folder);

/// Once the file has been renamed or removed.
void release_stray_name(const std::filesystem::path& name);

/// Removes the files that are still noted in `temporary_folder`.
void remove_stray_files(const std::filesystem::path& temporary_folder);

}  // namespace kerndock::platform
