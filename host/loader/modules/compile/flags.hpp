#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/observer.hpp"

// The options of a compiler, from a job and from the environment. The host has to understand those
// that decide which files are read. For example, "-DN=4,FAST -I inc -O3" is sorted into two macros,
// one path and one other option.
namespace kerndock::loader {

/// What a -D or a -U says.
struct MacroFlag {
  std::string name;                  // with its parameters, if it has any
  std::optional<std::string> value;  // nothing for -U

  /// Writes the flag as a #define or #undef line.
  std::string directive() const;
};

/// An option that names a file or a folder, under its short spelling, such as "-isystem".
struct PathFlag {
  std::string option;
  /// Absolute, except for a file or a program that the compiler has to search for.
  std::filesystem::path path;
};

/// A compiler's options, sorted into those that decide which files it reads and all the others.
/// Options files are written out, and what -Xcompiler holds is sorted too.
struct CompilerFlags {
  std::vector<MacroFlag> macros;
  std::vector<PathFlag> paths;
  std::vector<std::string> others;

  /// Adds options in the spelling of nvcc or NVRTC. The observer hears of each options file.
  void add(const std::vector<std::string>& words, const Observer& observer);
  /// Adds options that are meant for the host compiler.
  void add_for_host(const std::vector<std::string>& words, const Observer& observer);
  void append(const CompilerFlags& more);

  /// Lists the paths of the given options, in the order in which they were added.
  std::vector<std::filesystem::path> paths_of(
      std::initializer_list<std::string_view> options) const;
  /// The macros and the other options as text, for a key. The paths are left out.
  std::vector<std::string> without_paths() const;
};

enum class Quotes { kept, removed };

/// Splits a text at the `separators` that stand outside double quotes and after no backslash.
std::vector<std::string> split_words(std::string_view text, Quotes quotes,
                                     std::string_view separators = " \t\r\n");

/// Returns `flags` with the options that NVCC_PREPEND_FLAGS and similar variables add.
CompilerFlags with_nvcc_environment(const CompilerFlags& flags, const Observer& observer);

/// Returns empty values for those variables, so that nvcc does not read their options a second
/// time.
std::map<std::string, std::string> without_nvcc_environment();

/// Returns the environment variables whose text nvcc copies into the commands of its tools.
std::map<std::string, std::string> nvcc_tool_variables();

/// Returns the environment variables that the host compiler reads itself.
std::map<std::string, std::string> host_compiler_variables();

/// The folders that CPATH and similar variables add to the host compiler's search.
std::vector<std::filesystem::path> host_compiler_folders();

/// The files that may be the host compiler which nvcc runs with these flags.
std::vector<std::filesystem::path> host_compiler_files(const CompilerFlags& flags);

}  // namespace kerndock::loader
