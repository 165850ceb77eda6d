#pragma once

#include <filesystem>

// A file that needs a name before it is finished would be left behind by a process that is killed.
// Each such name is therefore noted in the folder for temporary files, and the process that
// provided that folder removes the files afterwards.
namespace kerndock::platform {

/// Returns an unused, hidden name in `folder`, and notes it.
std::filesystem::path claim_stray_name(const std::filesystem::path& folder);

/// Removes the note, once the file has been renamed or removed.
void release_stray_name(const std::filesystem::path& name);

/// Removes the files that are still noted in `temporary_folder`.
void remove_stray_files(const std::filesystem::path& temporary_folder);

}  // namespace kerndock::platform
