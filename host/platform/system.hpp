#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace kerndock::platform {

#ifdef _WIN32
inline constexpr bool is_windows = true;
#else
inline constexpr bool is_windows = false;
#endif

/// The character between the folders of a search path.
inline constexpr char path_separator = is_windows ? ';' : ':';

/// Makes the standard streams carry UTF-8 unchanged, and returns the program's arguments in UTF-8,
/// as a shell would have expanded them. main() calls this first.
std::vector<std::string> start_program(int count, const char* const* arguments);

/// Returns the value of an environment variable, or nullopt if it is unset or empty.
std::optional<std::string> environment(const char* name);

std::filesystem::path executable_path();

/// Returns the folder of the file that holds this code: the embedding library, or else the program.
std::filesystem::path code_folder();

/// Returns a path that starts this very program, even after its file has been rebuilt or removed.
std::filesystem::path own_program();

/// The variable that names the folder for temporary files, and that folder.
inline constexpr const char* temporary_folder_variable = is_windows ? "TMP" : "TMPDIR";
std::filesystem::path temporary_folder();

/// Whether standard error is a terminal.
bool errors_go_to_terminal();

/// Returns the files that a shell's pattern matches, sorted. Folders are left out.
std::vector<std::filesystem::path> matching_files(const std::string& pattern);

/// Returns the program that a shell would run for `name`.
std::optional<std::filesystem::path> find_program(const std::string& name);

/// These two functions return Kerndock's folder among the user's data, and among the user's caches.
std::optional<std::filesystem::path> user_data_folder();
std::optional<std::filesystem::path> user_cache_folder();

}  // namespace kerndock::platform
