#pragma once

#include <filesystem>

#include "platform/handle.hpp"

namespace kerndock::platform {

/// Gives `file` the owner, group, permissions and ACL of the file `original`, as far as the system
/// lets this user. Where it does not, the rights are narrowed so that nobody gains access. Does
/// nothing if `original` does not exist. `file` must be private to its owner beforehand.
void copy_access_rights(const std::filesystem::path& original, const Handle& file);

}  // namespace kerndock::platform
